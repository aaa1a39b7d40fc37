package guard

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/renew"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// metricsServerIssuer keeps a valid certificate in metrics-server's Secret, from where metrics-server reloads it.
// Every guard does so. A write names the version that it replaces, so of two at once only one goes through.
type metricsServerIssuer struct {
	guard
	api *kube.Client
}

func (m metricsServerIssuer) job() job {
	return job{"renew the certificate of metrics-server", 5 * time.Second, m.reconcile}
}

func (m metricsServerIssuer) reconcile(ctx context.Context) error {
	rec := m.savedRecord()
	if rec == nil || !rec.Metrics.Server {
		return nil
	}
	if root := pki.MetricsServer().CA.Root(); rec.Roots[root] != m.node.Roots[root] {
		return nil // guards at two phases would each replace the other's certificate
	}
	const target = kube.SystemSecrets + "/" + record.MetricsServerSecret
	secret, err := kube.Get[corev1.Secret](ctx, m.api, target)
	if err != nil {
		return err
	}
	have := pki.PairIn(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	pair, reason, err := renew.Node{Identity: m.node, Host: m.machine.Host}.Refresh(pki.MetricsServer(), have, rec)
	if err != nil || reason == "" {
		return err
	}
	cert, key, err := pair.Encode()
	if err != nil {
		return err
	}
	err = kube.Merge(ctx, m.api, target, corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: secret.ResourceVersion},
		Data:       map[string][]byte{corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key},
	})
	if apierrors.IsConflict(err) {
		return nil
	}
	if err == nil {
		m.log.Info("reissued a certificate", "secret", record.MetricsServerSecret, "reason", reason)
	}
	return err
}
