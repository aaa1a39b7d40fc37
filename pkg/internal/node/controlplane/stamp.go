package controlplane

import (
	"bytes"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// startedAt is the annotation that tells one start of a bootstrap pod from the next.
const startedAt = "renderer/seeded-at"

// restamp returns the file that starts pod, or nil if running is such a file already.
//
// A kubelet knows a static pod by its contents. Without the stamp it could take a new start
// for the last one, and keep a container whose connections have been diverted.
func restamp(pod, running []byte, now time.Time) ([]byte, error) {
	var wanted, present corev1.Pod
	if err := yaml.Unmarshal(pod, &wanted); err != nil {
		return nil, fmt.Errorf("reading a bootstrap pod: %w", err)
	}
	stamped := func(stamp string) ([]byte, error) {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, startedAt, stamp)
		return yamldoc.Marshal(wanted)
	}
	_ = yaml.Unmarshal(running, &present) // a damaged one is replaced
	same, err := stamped(present.Annotations[startedAt])
	if err != nil || bytes.Equal(same, running) {
		return nil, err
	}
	return stamped(now.UTC().Format(time.RFC3339Nano))
}
