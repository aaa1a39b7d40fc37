package agent

import (
	"context"
	"errors"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// renewKubelet has the kubelet work with new certificates, long before it would ask for them by itself.
//
// One that finds no serving certificate asks for it. Without a client certificate it would join anew, which is approved
// only once its Node is no longer Ready. So that one is asked for here, in the kubelet's name.
func (s *session) renewKubelet(ctx context.Context) error {
	h := s.Installer.Host
	if err := s.leaveMark(); err != nil {
		return err
	}
	var failures error
	if slices.Contains(s.Certificates, paths.KubeletClientCert) {
		if err := s.renewClientCertificate(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(s.Certificates, paths.KubeletServerCert) {
		failures = h.Remove(paths.KubeletServerCert)
	}
	// Also if deploy has gone away: the next one goes by the files, and would take the kubelet for renewed.
	return errors.Join(failures, h.Systemctl(context.WithoutCancel(ctx), "restart", "kubelet.service"))
}

func (s *session) renewClientCertificate(ctx context.Context) error {
	h := s.Installer.Host
	current, err := h.ReadFile(paths.KubeletClientCert)
	if err != nil {
		return err
	}
	renewed, err := s.requestClientCertificate(ctx, current)
	if apierrors.IsUnauthorized(err) {
		s.log("the API no longer trusts the kubelet's certificate, so it joins again with its pool's token")
		return errors.Join(h.Remove(paths.KubeletKubeconfig), h.Remove(paths.KubeletClientCert))
	}
	if err != nil {
		return err
	}
	// As the kubelet does it, which at its own next renewal insists on finding a link.
	name := path.Join(path.Dir(paths.KubeletClientCert), h.Clock.Now().Format("kubelet-client-2006-01-02-15-04-05.pem"))
	if err := h.WriteFile(name, renewed, 0o600); err != nil {
		return err
	}
	return h.WriteEntry(paths.KubeletClientCert, host.Link(name))
}

// requestClientCertificate takes and returns a certificate with its key.
func (s *session) requestClientCertificate(ctx context.Context, current []byte) ([]byte, error) {
	h := s.Installer.Host
	node, identityErr := h.Identity()
	ca, caErr := h.ReadFile(paths.ClusterCA)
	cert, certErr := pki.ParseCert(current)
	if err := errors.Join(identityErr, caErr, certErr); err != nil {
		return nil, err
	}
	request, key, err := pki.NewRequest(cert.Subject)
	if err != nil {
		return nil, err
	}
	api, err := s.Connect(kube.FromPEM(ca, current, current), node.API)
	if err != nil {
		return nil, err
	}
	var name string
	var issued []byte
	var refusal error
	err = s.log.Until(ctx, h.Clock, "the kubelet's new certificate", func(ctx context.Context) (err error) {
		if name == "" {
			name, err = api.RequestKubeletCertificate(ctx, request)
		}
		if err == nil {
			issued, err = api.IssuedCertificate(ctx, name)
		}
		if apierrors.IsUnauthorized(err) || errors.Is(err, kube.ErrDenied) {
			refusal = err
			return nil
		}
		return err
	})
	return append(issued, key...), errors.Join(err, refusal)
}
