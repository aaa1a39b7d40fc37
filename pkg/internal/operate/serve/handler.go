// Package serve hands node configs to booting machines. Ignition retries a 5xx and
// takes any 4xx as final, so all that may pass by itself is a 503.
package serve

import (
	"crypto/subtle"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

const (
	ignitionType    = "application/vnd.coreos.ignition+json"
	cloudConfigType = "text/cloud-config"
	// maxRequests is how many configs are sent at once.
	maxRequests = 1024
)

// Handler answers the server's requests.
type Handler struct {
	trees *trees
	log   func(format string, args ...any)
	slots chan struct{}
}

// NewHandler returns a handler for the output in dir, which need not be there yet.
func NewHandler(dir string, log func(format string, args ...any)) *Handler {
	return &Handler{&trees{dir: dir, log: log}, log, make(chan struct{}, maxRequests)}
}

// answer is a response. A refusal's body is its reason.
type answer struct {
	status      int
	contentType string
	body        []byte
}

func refusal(status int, format string, args ...any) answer {
	return answer{status, "text/plain; charset=utf-8", fmt.Appendf(nil, format+"\n", args...)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var a answer
	name := "-"
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
		name, a = h.answer(r)
	default:
		a = refusal(http.StatusServiceUnavailable, "busy")
	}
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
	// Nothing that the client wrote is logged, since a careless one may put a token anywhere.
	if r.URL.Path != "/healthz" {
		h.log("%s %s %d", r.RemoteAddr, name, a.status)
	}
}

// answer also returns the name of the config asked for, if the output has it or the token is its own.
func (h *Handler) answer(r *http.Request) (string, answer) {
	name, isConfig := strings.CutPrefix(r.URL.Path, "/config/")
	token, hasToken := bearerToken(r)
	switch {
	case !isConfig && r.URL.Path != "/healthz" || isConfig && (name == "" || strings.Contains(name, "/")):
		return "-", refusal(http.StatusNotFound, "ask for /config/<node or pool>")
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return "-", refusal(http.StatusMethodNotAllowed, "use GET or HEAD")
	case isConfig && !hasToken:
		return "-", refusal(http.StatusUnauthorized, "a token is needed; it is in the machine's pointer")
	}
	tree := h.trees.current()
	switch {
	case tree == nil:
		return "-", refusal(http.StatusServiceUnavailable, "not rendered yet, or a render is under way")
	case !isConfig:
		return "-", refusal(http.StatusOK, "ok")
	case name == "etcd" && r.URL.Query().Has("etcd_index"):
		index, err := strconv.ParseUint(r.URL.Query().Get("etcd_index"), 10, 16)
		if err != nil {
			return "-", refusal(http.StatusBadRequest, "etcd_index counts the members from 0")
		} else if int(index) >= len(tree.etcd) {
			return "-", refusal(http.StatusNotFound, "there is no such member")
		}
		name = tree.etcd[index]
	}
	config, rendered := tree.configs[name]
	switch opens := subtle.ConstantTimeCompare([]byte(token), []byte(secrets.DeliveryToken(tree.key, name, tree.generations[name]))) == 1; {
	case !opens && !rendered:
		return "-", refusal(http.StatusForbidden, "the token is not this config's")
	case !opens:
		return name, refusal(http.StatusForbidden, "the token is not this config's")
	case !rendered:
		return name, refusal(http.StatusServiceUnavailable, "not rendered yet")
	case !accepts(strings.Join(r.Header.Values("Accept"), ","), config.contentType):
		return name, refusal(http.StatusNotAcceptable, "this config is %s", config.contentType)
	}
	return name, config
}

func bearerToken(r *http.Request) (string, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer") && token != ""
}

// accepts reads an Accept header. Ignition names the newest spec that it knows and then
// */*, yet can use nothing else, so where it is named, that alone decides.
func accepts(header, contentType string) bool {
	have, _, _ := mime.ParseMediaType(contentType)
	major, _, _ := strings.Cut(have, "/")
	fromIgnition, ignitionFits, otherFits := false, false, strings.TrimSpace(header) == ""
	for item := range strings.SplitSeq(header, ",") {
		mediaType, parameters, err := mime.ParseMediaType(item)
		if quality, qErr := strconv.ParseFloat(parameters["q"], 64); err != nil || qErr == nil && quality == 0 {
			continue
		}
		if mediaType == ignitionType {
			var minor int
			_, err := fmt.Sscanf(parameters["version"], "3.%d", &minor)
			fromIgnition, ignitionFits = true, ignitionFits || have == ignitionType && (parameters["version"] == "" || err == nil && minor >= 4)
		}
		otherFits = otherFits || mediaType == "*/*" || mediaType == have || mediaType == major+"/*" || mediaType == "application/json" && have == ignitionType
	}
	return ignitionFits || !fromIgnition && otherFits
}
