package apply

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// awaitCertificates waits until each Ready control-plane node has the certificates that the output's record asks for.
func (r *run) awaitCertificates(ctx context.Context) error {
	want := r.Assets.Record
	return r.until(ctx, "the control-plane nodes' certificates", func(ctx context.Context) error {
		nodes, err := kube.List[corev1.Node](ctx, r.API, kube.Labelled(kube.Nodes, record.ControlPlaneRole))
		if err != nil {
			return err
		}
		for _, node := range nodes {
			listed := record.HasNode(want.ControlPlaneNodes, node.Name)
			if !listed || kube.NodeReady(node).Status != corev1.ConditionTrue {
				continue
			}
			if node.Annotations[record.CertifiedAnnotation] != want.CertificateDigest() {
				return fmt.Errorf("the guard of %s has not reissued them yet; if this lasts, and that node "+
					"was last installed by 0.1.0, run `render install` there first", node.Name)
			}
		}
		return nil
	})
}
