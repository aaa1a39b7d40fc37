package controlplane

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// startedAt is the annotation that tells one start of a bootstrap pod from the next.
const startedAt = "renderer/seeded-at"

// stamped returns the file that starts a pod.
//
// A kubelet knows a static pod by its contents. Without the stamp it could take a new start
// for the last one, and keep a container whose connections have been diverted.
func stamped(pod *corev1.Pod, stamp string) ([]byte, error) {
	pod = pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, startedAt, stamp)
	return yamldoc.Marshal(pod)
}

// isStartOf reports whether a file is some start of this pod. A damaged one is not.
func isStartOf(pod *corev1.Pod, file []byte) bool {
	present, err := parsePod(file)
	if err != nil {
		return false
	}
	delete(present.Annotations, startedAt)
	return samePod(pod, present)
}

func samePod(a, b *corev1.Pod) bool { return equality.Semantic.DeepEqual(a, b) }
