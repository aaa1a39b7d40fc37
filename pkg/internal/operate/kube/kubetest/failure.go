package kubetest

import (
	"cmp"
	"context"
	"net/http"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Failure is how a request fails. The zero value lets it through.
type Failure struct {
	// Code is the HTTP status to answer with, such as 403, 409, 429 or 503.
	Code int
	// Message is the server's own, in place of the status's name.
	Message string
	// Details, if set, has what the server holds against single fields.
	Details *metav1.StatusDetails
	// Err is what the client gets, at once, in place of any answer. Over a socket, the connection is closed.
	Err error
	// After has the request take effect first, so that only its answer is lost.
	After bool
}

// The ways in which a client gets no answer.
var (
	Timeout    = Failure{Err: context.DeadlineExceeded}
	LostAnswer = Failure{Err: context.DeadlineExceeded, After: true}
	Down       = Failure{Err: syscall.ECONNREFUSED}
)

// Intercept has hook called before each request is handled, in place of any earlier hook. It may be nil.
// A hook may also change the cluster, to play another client that gets there first.
func (s *Server) Intercept(hook func(Request) Failure) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = hook
}

// Fail has the next requests that match fail, as many as times. It replaces the hook of Intercept.
func (s *Server) Fail(times int, failure Failure, matches func(Request) bool) {
	s.Intercept(func(r Request) Failure {
		if !matches(r) {
			return Failure{}
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if times == 0 {
			return Failure{}
		}
		times--
		return failure
	})
}

func (f Failure) status(r Request) error {
	resource := schema.GroupResource{Group: r.Group, Resource: r.Resource}
	message := http.StatusText(f.Code)
	status := apierrors.NewGenericServerResponse(f.Code, string(r.Verb), resource, r.Name, message, 0, false)
	status.ErrStatus.Message = cmp.Or(f.Message, status.ErrStatus.Message)
	status.ErrStatus.Details = cmp.Or(f.Details, status.ErrStatus.Details)
	return status
}
