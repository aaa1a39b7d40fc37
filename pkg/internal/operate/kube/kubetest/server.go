// Package kubetest is an API server for tests. It keeps its objects in memory, and is reached
// with no socket (also inside testing/synctest) or, as an http.Handler, behind httptest.
//
// It answers as the real server does wherever the renderer depends on the answer. It has no
// authentication, admission, defaults or finalizers, it checks the fields of custom resources
// only, and server-side apply replaces a list as a whole.
package kubetest

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Server is one cluster's API. It is safe for concurrent use. Hooks run outside its lock, so they
// may call any of its methods. A stored object is never changed in place.
type Server struct {
	t testing.TB

	mutex       sync.Mutex
	objects     map[key]stored
	revision    int // the last resourceVersion given out
	events      []event
	changed     chan struct{} // closed, and replaced, at each event
	pages       map[string]response
	requests    []Request
	intercept   func(Request) Failure
	controllers bool
}

// New returns a healthy server with the namespaces that every cluster has.
func New(t testing.TB) *Server {
	s := &Server{t: t, objects: map[key]stored{}, changed: make(chan struct{}), pages: map[string]response{}}
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		s.Set(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, path := range []string{"/healthz", "/livez", "/readyz"} {
		s.SetPage(path, http.StatusOK, "ok")
	}
	s.SetPage("/metrics", http.StatusOK, "")
	s.SetVersion("v1.37.0")
	return s
}

// SetPage sets the answer at a path that holds no object, such as /readyz or /metrics.
func (s *Server) SetPage(path string, code int, body string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pages[path] = response{code: code, contentType: "text/plain", body: []byte(body)}
}

// SetVersion sets what /version reports, such as v1.37.0.
func (s *Server) SetVersion(gitVersion string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pages["/version"] = jsonResponse(http.StatusOK, fields{"gitVersion": gitVersion})
}

// RenewLease does what the holder of a Lease does to show that it is alive.
func (s *Server) RenewLease(namespace, name string, now time.Time) {
	s.Set(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: now}},
	})
}

// Requests returns the requests since the last ClearRequests, in the order they arrived.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// ClearRequests empties the log of requests.
func (s *Server) ClearRequests() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = nil
}

// response is a whole answer, or the start of a watch.
type response struct {
	code        int
	contentType string
	body        []byte
	watch       *watch
}

func jsonResponse[T any](code int, value T) response {
	body, err := json.Marshal(value)
	if err != nil {
		return errorResponse(err)
	}
	return response{code: code, contentType: "application/json", body: body}
}

func errorResponse(err error) response {
	// The real server gives no reason for an error that it has no status for.
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if known, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = known.Status()
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return jsonResponse(int(status.Code), status)
}

// answer logs a request and answers it. It returns an error if the client is to get no answer.
func (s *Server) answer(r Request) (response, error) {
	s.mutex.Lock()
	s.requests = append(s.requests, r)
	intercept := s.intercept
	s.mutex.Unlock()

	var failure Failure
	if intercept != nil {
		failure = intercept(r)
	}
	if failure.Code == 0 && failure.Err == nil {
		return s.handle(r), nil
	}
	if failure.After {
		s.handle(r)
	}
	if failure.Err != nil {
		return response{}, failure.Err
	}
	return errorResponse(failure.status(r)), nil
}

func (s *Server) handle(r Request) response {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if page, ok := s.pages[r.Path]; ok {
		return page
	}
	if r.Resource == "" {
		return s.discover(r)
	}
	kind, served := s.kindOf(r)
	if !served {
		return errorResponse(errNoSuchPath)
	}
	if r.Verb == Watch {
		return s.startWatch(kind, r)
	}
	verbs := map[Verb]func(resource, Request) (fields, error){
		Get: s.get, List: s.list, Create: s.create, Update: s.update, Apply: s.apply, Patch: s.patch, Delete: s.delete,
	}
	evicts := r.Subresource == "eviction"
	if evicts {
		verbs[Create] = s.evict
	}
	before := len(s.objects)
	content, err := verbs[r.Verb](kind, r)
	if err != nil {
		return errorResponse(err)
	}
	code := http.StatusOK
	if len(s.objects) > before || evicts {
		code = http.StatusCreated
	}
	if r.Writes() && s.controllers {
		s.reconcile(kind.key(r.Namespace, r.Name))
	}
	return jsonResponse(code, content)
}
