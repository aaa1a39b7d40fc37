package guard

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// approver decides on kubelets' certificate requests. Every control-plane node's does; the first to write wins.
type approver struct {
	api *kube.Client
	log progress.Log

	mutex   sync.Mutex
	pending map[string]*pendingRequest
}

type pendingRequest struct {
	csr certificatesv1.CertificateSigningRequest
	// Only decide uses these.
	next   time.Time
	waited time.Duration
}

const (
	watchFor       = 5 * time.Minute
	longestRecheck = 10 * time.Second
)

func newApprover(api *kube.Client, log progress.Log) *approver {
	return &approver{api: api, log: log, pending: map[string]*pendingRequest{}}
}

// watch keeps pending up to date for as long as one connection lasts.
func (a *approver) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchFor)
	defer cancel()
	err := kube.Watch(ctx, a.api, kube.SigningRequests, func(csr certificatesv1.CertificateSigningRequest, gone bool) {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if delete(a.pending, csr.Name); !gone && concernsGuard(csr) {
			a.pending[csr.Name] = &pendingRequest{csr: csr}
		}
	})
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if clear(a.pending); errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (a *approver) decide(ctx context.Context) error {
	a.mutex.Lock()
	due := maps.Clone(a.pending)
	a.mutex.Unlock()
	if maps.DeleteFunc(due, func(_ string, p *pendingRequest) bool { return time.Now().Before(p.next) }); len(due) == 0 {
		return nil
	}
	configMap, err := kube.Get[corev1.ConfigMap](ctx, a.api, kube.SystemConfigMaps+"/"+record.ConfigMapName)
	if err != nil {
		return err
	}
	rec, err := record.Parse(configMap.Data)
	if err != nil {
		return err
	}
	for _, p := range due {
		err = errors.Join(err, a.decideOne(ctx, rec, p))
		p.waited = min(p.waited+time.Second, longestRecheck)
		p.next = time.Now().Add(p.waited)
	}
	return err
}

func (a *approver) decideOne(ctx context.Context, rec record.Record, p *pendingRequest) error {
	csr := *p.csr.DeepCopy()
	r, objection := parseRequest(csr.Spec)
	if objection == nil {
		registered, err := kube.Get[*corev1.Node](ctx, a.api, kube.Nodes+"/"+r.node)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		objection = r.check(rec, registered)
	}
	if reason, later := errors.AsType[notYet](objection); later {
		if p.waited == 0 {
			a.log("%s for %s waits: %s", csr.Name, r.node, reason)
		}
		return nil
	}
	decision := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "RenderGuard", Message: "for the node " + r.node,
	}
	if objection != nil {
		decision.Type, decision.Message = certificatesv1.CertificateDenied, objection.Error()
	}
	csr.Status.Conditions = append(csr.Status.Conditions, decision)
	err := kube.Put(ctx, a.api, kube.SigningRequests+"/"+csr.Name+"/approval", csr)
	if err == nil {
		a.log("%s of %s, to %s: %s, %s", csr.Name, csr.Spec.Username, csr.Spec.SignerName, decision.Type, decision.Message)
	} else if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
