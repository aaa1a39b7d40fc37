package deploy

import (
	"context"
	"errors"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// renewsAlong returns the certificates that a machine's kubelet gets anew during its install.
func (r *run) renewsAlong(m *survey.Machine) []string {
	if isControlPlane(m) {
		return nil
	}
	return r.rotations().OldKubeletCertificates(m)
}

// renewKubelet is a turn of its own for that.
func (r *run) renewKubelet(ctx context.Context, m *survey.Machine) error {
	if err := r.Surveyor.Inspect(ctx, m); err != nil {
		return err
	}
	if old := r.rotations().OldKubeletCertificates(m); len(old) > 0 {
		restarts := agentapi.Restarts{Units: []string{kubeletUnit}}
		if err := r.awaitRedundancy(ctx, m); err != nil {
			return err
		}
		if err := r.renew(ctx, m, old, r.markFor(m, restarts)); err != nil {
			return err
		}
	}
	return r.conclude(ctx, m)
}

// renew waits until the kubelet has both its certificates from the CAs that sign.
func (r *run) renew(ctx context.Context, m *survey.Machine, certificates []string, mark agentapi.Mark) error {
	log := r.logFor(m)
	log("renewing %s", strings.Join(certificates, " and "))
	request := agentapi.Request{Task: agentapi.RenewKubelet, Certificates: certificates, Mark: mark}
	if _, err := r.call(ctx, m, request); err != nil {
		return err
	}
	return r.poll(ctx, log, "its kubelet's new certificates", func(ctx context.Context) error {
		if err := r.Surveyor.Inspect(ctx, m); err != nil {
			return err
		}
		if len(r.rotations().OldKubeletCertificates(m)) > 0 {
			return hopeless{errors.New("the controller-manager has signed its kubelet's certificate with the other CA")}
		}
		for _, name := range certificates {
			if len(m.Report.Files.Read(name)) == 0 {
				return errors.New("it has no " + name + " yet; `kubectl get csr` shows its request")
			}
		}
		return nil
	})
}
