package boot

import (
	"bytes"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

const seededAt = "renderer/seeded-at"

// restamp returns the file that seeds pod, or nil if seeded is such a file already.
//
// A kubelet knows a static pod by its contents. Without the stamp it could take a new
// seeding for the last one, and keep a container whose connections have been diverted.
func restamp(pod, seeded []byte, now time.Time) ([]byte, error) {
	var wanted, present corev1.Pod
	if err := yaml.Unmarshal(pod, &wanted); err != nil {
		return nil, fmt.Errorf("reading a bootstrap pod: %w", err)
	}
	stamped := func(stamp string) ([]byte, error) {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, seededAt, stamp)
		return yamldoc.Marshal(wanted)
	}
	_ = yaml.Unmarshal(seeded, &present) // a damaged one is replaced
	if same, err := stamped(present.Annotations[seededAt]); err != nil || bytes.Equal(same, seeded) {
		return nil, err
	}
	return stamped(now.UTC().Format(time.RFC3339Nano))
}
