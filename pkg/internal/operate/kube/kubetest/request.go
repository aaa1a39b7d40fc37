package kubetest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Verb is what a request does.
type Verb string

// The verbs are those of Kubernetes' audit log, but Apply is told apart from a merge patch.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Watch  Verb = "watch"
	Create Verb = "create"
	Update Verb = "update"
	Apply  Verb = "apply"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Request is one request to the server.
type Request struct {
	Verb   Verb
	Path   string
	Query  url.Values
	Body   []byte
	DryRun bool

	// Resource is a plural such as "secrets". It is empty for discovery and for pages such as /readyz.
	Group, Version, Resource     string
	Namespace, Name, Subresource string
}

// Writes reports whether the request asks to change what is stored.
func (r Request) Writes() bool {
	reads := r.Verb == Get || r.Verb == List || r.Verb == Watch
	return !reads && !r.DryRun
}

// String returns the verb and the path, such as "get /version".
func (r Request) String() string {
	if r.DryRun {
		return fmt.Sprintf("%s %s (dry run)", r.Verb, r.Path)
	}
	return fmt.Sprintf("%s %s", r.Verb, r.Path)
}

func readRequest(from *http.Request) (Request, error) {
	r := requestFor(from.URL)
	r.DryRun = r.Query.Has("dryRun")
	switch from.Method {
	case http.MethodPost:
		r.Verb = Create
	case http.MethodPut:
		r.Verb = Update
	case http.MethodDelete:
		r.Verb = Delete
	case http.MethodPatch:
		r.Verb = Patch
		if from.Header.Get("Content-Type") == string(types.ApplyYAMLPatchType) {
			r.Verb = Apply
		}
	}
	if from.Body == nil {
		return r, nil
	}
	defer func() { _ = from.Body.Close() }()
	body, err := io.ReadAll(from.Body)
	r.Body = body
	return r, err
}

// requestFor returns the request that reads a URL.
func requestFor(target *url.URL) Request {
	r := Request{Verb: Get, Path: target.Path, Query: target.Query()}
	parts := strings.Split(strings.Trim(target.Path, "/"), "/")
	next := func() string {
		if len(parts) == 0 {
			return ""
		}
		part := parts[0]
		parts = parts[1:]
		return part
	}
	switch next() {
	case "api":
	case "apis":
		r.Group = next()
	default:
		return r
	}
	r.Version = next()
	inNamespace := len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status"
	if inNamespace {
		next()
		r.Namespace = next()
	}
	r.Resource = next()
	r.Name = next()
	r.Subresource = next()
	switch {
	case r.Query.Get("watch") == "true":
		r.Verb = Watch
	case r.Resource != "" && r.Name == "":
		r.Verb = List
	}
	return r
}
