package guard

import (
	"context"
	"errors"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// approver decides on kubelets' certificate requests. Every control-plane node has one, and the first to write
// wins. A request is never decided without the cluster's current record and Node: after an error it stays pending.
//
// watch and decide run at the same time, and share only the map.
type approver struct {
	guard
	api *kube.Client

	mutex   sync.Mutex
	pending map[string]*pendingRequest // by name
}

type pendingRequest struct {
	csr certificatesv1.CertificateSigningRequest
	// Only decide uses these.
	nextCheck time.Time
	pause     time.Duration
}

const (
	// watchFor bounds how long a dead connection goes unnoticed.
	watchFor = 5 * time.Minute
	// The pause between two checks of a request grows by a second each time, up to longestPause.
	longestPause = 10 * time.Second
)

func newApprover(g guard, api *kube.Client) *approver {
	return &approver{guard: g, api: api, pending: map[string]*pendingRequest{}}
}

// watch keeps pending up to date for as long as one connection lasts.
func (a *approver) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchFor)
	defer cancel()
	err := kube.Watch(ctx, a.api, kube.SigningRequests, a.note)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	clear(a.pending) // the next watch begins with all that exist
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (a *approver) note(csr certificatesv1.CertificateSigningRequest, gone bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	delete(a.pending, csr.Name)
	if !gone && concernsGuard(csr) {
		a.pending[csr.Name] = &pendingRequest{csr: csr}
	}
}

func (a *approver) due() []*pendingRequest {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var due []*pendingRequest
	for _, p := range a.pending {
		if !a.now().Before(p.nextCheck) {
			due = append(due, p)
		}
	}
	return due
}

// decide checks each pending request that is due.
func (a *approver) decide(ctx context.Context) error {
	due := a.due()
	if len(due) == 0 {
		return nil
	}
	data, err := a.api.RecordData(ctx)
	if err != nil {
		return err
	}
	rec, err := record.Parse(data)
	if err != nil {
		return err
	}
	var failures error
	for _, p := range due {
		failures = errors.Join(failures, a.decideOne(ctx, rec, p))
		p.pause = min(p.pause+time.Second, longestPause)
		p.nextCheck = a.now().Add(p.pause)
	}
	return failures
}

func (a *approver) decideOne(ctx context.Context, rec record.Record, p *pendingRequest) error {
	r, objection := parseRequest(p.csr.Spec)
	if objection != nil {
		return a.write(ctx, p.csr, certificatesv1.CertificateDenied, objection.Error())
	}
	registered, err := kube.Get[*corev1.Node](ctx, a.api, kube.Nodes+"/"+r.node)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	objection = r.check(rec, registered)
	if objection == nil {
		return a.write(ctx, p.csr, certificatesv1.CertificateApproved, "for the node "+r.node)
	}
	reason, staysPending := errors.AsType[notYet](objection)
	if !staysPending {
		return a.write(ctx, p.csr, certificatesv1.CertificateDenied, objection.Error())
	}
	if p.pause == 0 {
		a.log.Info("a certificate request stays pending",
			"request", p.csr.Name, "node", r.node, "reason", string(reason))
	}
	return nil
}

func (a *approver) write(
	ctx context.Context, csr certificatesv1.CertificateSigningRequest,
	decision certificatesv1.RequestConditionType, message string,
) error {
	csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
		{Type: decision, Status: corev1.ConditionTrue, Reason: "RenderGuard", Message: message},
	}
	err := kube.Put(ctx, a.api, kube.SigningRequests+"/"+csr.Name+"/approval", csr)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) { // another guard was first, or the request is gone
		return nil
	} else if err != nil {
		return err
	}
	a.log.Info("decided on a certificate request", "request", csr.Name, "user", csr.Spec.Username,
		"signer", csr.Spec.SignerName, "decision", string(decision), "reason", message)
	return nil
}
