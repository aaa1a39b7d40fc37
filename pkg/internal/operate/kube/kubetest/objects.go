package kubetest

import (
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The functions here let a test arrange and inspect the cluster. They are not requests:
// they are not logged, and no hook sees them.

// Set creates or replaces objects, status included, and validates nothing.
// An object of a built-in Go type needs no apiVersion or kind.
func (s *Server) Set(objects ...runtime.Object) {
	s.t.Helper()
	for _, object := range objects {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
		if err != nil {
			s.t.Fatal(err)
		}
		if content["kind"] == nil {
			content["kind"] = reflect.TypeOf(object).Elem().Name()
		}
		s.set(content)
	}
}

// SetYAML is Set for objects that are written out, one in each string.
func (s *Server) SetYAML(documents ...string) {
	s.t.Helper()
	for _, document := range documents {
		content, err := decode([]byte("---\n" + document)) // the marker keeps flow style from being taken for JSON
		if err != nil {
			s.t.Fatal(err)
		}
		s.set(content)
	}
}

func (s *Server) set(content fields) {
	s.t.Helper()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	want := schema.FromAPIVersionAndKind(textAt(content, "apiVersion"), textAt(content, "kind"))
	kind, served := s.findResource(func(kind resource) bool {
		return kind.GroupVersionKind == want || (want.Version == "" && kind.Kind == want.Kind)
	})
	namespace := textAt(content, "metadata.namespace")
	if !served || kind.namespaced != (namespace != "") {
		s.t.Fatalf("kubetest: %s is not served in the namespace %q", want, namespace)
	}
	k := kind.key(namespace, textAt(content, "metadata.name"))
	// Unlike a client, a test may choose the UID and the age.
	completed := s.complete(k, kind.present(content))
	for _, path := range []string{"metadata.uid", "metadata.creationTimestamp"} {
		if chosen := textAt(content, path); chosen != "" {
			completed = with(completed, path, chosen)
		}
	}
	s.put(k, completed)
	if s.controllers {
		s.reconcile(k)
	}
}

// Remove deletes the object at an API path, which has to be there.
func (s *Server) Remove(path string) {
	s.t.Helper()
	if !s.Has(path) {
		s.t.Fatalf("kubetest: there is nothing at %s", path)
	}
	r := s.reading(path)
	r.Verb = Delete
	s.handle(r)
}

// Has reports whether there is an object at an API path.
func (s *Server) Has(path string) bool {
	return s.handle(s.reading(path)).code < 300
}

// Read returns the object or the list at an API path, which has to be there.
func Read[T any](s *Server, path string) T {
	s.t.Helper()
	answer := s.handle(s.reading(path))
	if answer.code >= 300 {
		s.t.Fatalf("kubetest: reading %s: %s", path, answer.body)
	}
	var value T
	if err := json.Unmarshal(answer.body, &value); err != nil {
		s.t.Fatalf("kubetest: reading %s: %v", path, err)
	}
	return value
}

func (s *Server) reading(path string) Request {
	target, err := url.Parse(path)
	if err != nil {
		s.t.Fatal(err)
	}
	return requestFor(target)
}

// Paths returns the API path of every stored object, in order.
func (s *Server) Paths() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var paths []string
	for k, object := range s.objects {
		prefix := path.Join("/apis", textAt(object.content, "apiVersion"))
		kind, served := s.findResource(func(r resource) bool { return r.groupResource() == k.GroupResource })
		if served {
			prefix = path.Join("/apis", kind.GroupVersion().String())
		}
		if k.Group == "" {
			prefix = "/api/v1"
		}
		if k.namespace != "" {
			prefix = path.Join(prefix, "namespaces", k.namespace)
		}
		paths = append(paths, path.Join(prefix, k.Resource, k.name))
	}
	slices.Sort(paths)
	return paths
}

// Clone returns a server with the same objects, pages and controllers, and with no hook or log.
func (s *Server) Clone(t testing.TB) *Server {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return &Server{
		t:           t,
		objects:     maps.Clone(s.objects),
		revision:    s.revision,
		changed:     make(chan struct{}),
		pages:       maps.Clone(s.pages),
		controllers: s.controllers,
	}
}
