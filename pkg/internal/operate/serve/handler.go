// Package serve hands node configs to booting machines, each for its own token.
//
// Ignition retries a 5xx and takes any 4xx as final, so every failure that may pass by itself is a 503.
// Nothing that a client wrote is logged, since a careless one may put a token anywhere.
package serve

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/progress"
)

const (
	// maxRequests is how many configs are sent at once.
	maxRequests = 1024
	healthPath  = "/healthz"
	// unnamed stands in the log for a request that named no known config.
	unnamed = "-"
)

// Handler answers the server's requests. It is safe for concurrent use if its log is.
type Handler struct {
	source *source
	clock  clock.Clock
	log    progress.Log
	slots  chan struct{} // holds a value for each request in progress
}

// NewHandler returns a handler for the output in dir, which need not be there yet.
func NewHandler(dir string, clock clock.Clock, log progress.Log) *Handler {
	return &Handler{
		source: &source{dir: dir, clock: clock, log: log},
		clock:  clock,
		log:    log,
		slots:  make(chan struct{}, maxRequests),
	}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
		name, a := h.answer(r)
		h.send(w, r, name, a)
	default:
		h.send(w, r, unnamed, plainText(http.StatusServiceUnavailable, "busy"))
	}
}

// answer is a response. The body of a refusal is its reason.
type answer struct {
	status      int
	contentType string
	body        []byte
}

func plainText(status int, format string, args ...any) answer {
	return answer{status, "text/plain; charset=utf-8", fmt.Appendf(nil, format+"\n", args...)}
}

func (h *Handler) send(w http.ResponseWriter, r *http.Request, name string, a answer) {
	header := w.Header()
	header.Set("Content-Type", a.contentType)
	header.Set("Content-Length", strconv.Itoa(len(a.body)))
	header.Set("Cache-Control", "no-store")
	switch a.status {
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "2")
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		header.Set("Allow", "GET, HEAD")
	}
	w.WriteHeader(a.status)
	if _, err := w.Write(a.body); err != nil && r.Method != http.MethodHead {
		name += " (cut off)"
	}
	if r.URL.Path != healthPath {
		h.log("%s %s %d", r.RemoteAddr, name, a.status)
	}
}

// answer also returns the name to log.
func (h *Handler) answer(r *http.Request) (string, answer) {
	name, isConfig := configName(r.URL.Path)
	token, hasToken := bearerToken(r)
	switch {
	case !isConfig && r.URL.Path != healthPath:
		return unnamed, plainText(http.StatusNotFound, "ask for /config/<node or pool>")
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return unnamed, plainText(http.StatusMethodNotAllowed, "use GET or HEAD")
	case isConfig && !hasToken:
		return unnamed, plainText(http.StatusUnauthorized, "a token is needed; it is in the machine's pointer")
	}
	current := h.source.current()
	switch {
	case current == nil:
		return unnamed, plainText(http.StatusServiceUnavailable, "not rendered yet, or a render is under way")
	case !isConfig && !current.validity.covers(h.clock.Now()):
		return unnamed, plainText(http.StatusServiceUnavailable, "%s", current.validity.problem(h.clock.Now()))
	case !isConfig:
		return unnamed, plainText(http.StatusOK, "ok")
	case name == "etcd" && r.URL.Query().Has("etcd_index"):
		index, err := strconv.ParseUint(r.URL.Query().Get("etcd_index"), 10, 16)
		if err != nil {
			return unnamed, plainText(http.StatusBadRequest, "etcd_index counts the members from 0")
		}
		if int(index) >= len(current.etcdMembers) {
			return unnamed, plainText(http.StatusNotFound, "there is no such member")
		}
		name = current.etcdMembers[index]
	}
	return configAnswer(current, name, token, strings.Join(r.Header.Values("Accept"), ","))
}

// configAnswer lets the name be logged only if the output has that config, or the token is that config's.
func configAnswer(current *output, name, token, accept string) (string, answer) {
	config, rendered := current.configs[name]
	if !current.opens(token, name) {
		if !rendered {
			name = unnamed
		}
		return name, plainText(http.StatusForbidden, "the token is not this config's")
	}
	if !rendered {
		return name, plainText(http.StatusServiceUnavailable, "not rendered yet")
	}
	if !accepts(accept, config.contentType) {
		return name, plainText(http.StatusNotAcceptable, "this config is %s", config.contentType)
	}
	return name, config
}

func configName(path string) (string, bool) {
	name, found := strings.CutPrefix(path, "/config/")
	wellFormed := name != "" && !strings.Contains(name, "/")
	return name, found && wellFormed
}

func bearerToken(r *http.Request) (string, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer") && token != ""
}
