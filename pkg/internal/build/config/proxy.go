package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Proxy is how machines reach the outside.
type Proxy struct {
	HTTP    *Text    `json:"http,omitzero" doc:"The proxy's URL for http"`
	HTTPS   *Text    `json:"https,omitzero" doc:"The proxy's URL for https"`
	NoProxy []string `json:"noProxy,omitzero" doc:"Hosts, domains and ranges that go round it, besides the cluster's own"`
}

// IsSet reports whether there is a proxy.
func (p Proxy) IsSet() bool { return p.HTTP != nil || p.HTTPS != nil }

// Exceptions returns the items of noProxy, each of which may itself be a list with commas.
// curl and apt know *.example.com only as .example.com.
func (p Proxy) Exceptions() []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.Join(p.NoProxy, ","), "*.", "."), func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
}

// ProxyURL returns a proxy's URL as programs parse it. What a URL cannot hold in its
// user and password is percent-encoded, so that the proxy gets them as they were typed.
// With conceal, the password is left out.
func ProxyURL(t *Text, conceal bool) string {
	scheme, rest, _ := strings.Cut(t.Line(), "://")
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return t.Line()
	}
	user := rest[:at]
	if name, _, hasPassword := strings.Cut(user, ":"); conceal && hasPassword {
		return scheme + "://" + name + ":<secret>" + rest[at:]
	} else if conceal { // a token in the place of the user
		return scheme + "://<secret>" + rest[at:]
	}
	var encoded strings.Builder
	for i := range len(user) {
		_, err := strconv.ParseUint(user[i+1:min(i+3, len(user))], 16, 8)
		if c := user[i]; strings.IndexByte(userinfoCharacters, c) >= 0 || c == '%' && err == nil && i+3 <= len(user) {
			encoded.WriteByte(c)
		} else {
			fmt.Fprintf(&encoded, "%%%02X", c)
		}
	}
	return scheme + "://" + encoded.String() + rest[at:]
}

const userinfoCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&'()*+,;=:"

var exception = regexp.MustCompile(`^[\w.:/*\[\]-]+$`)

func (p Proxy) check(r diag.Report) {
	r.At("http").Add(checkProxyURL(p.HTTP))
	r.At("https").Add(checkProxyURL(p.HTTPS))
	for _, item := range p.Exceptions() {
		if !exception.MatchString(item) || strings.Contains(item, "://") {
			r.At("noProxy").Errorf("%q is not a host, a domain such as .example.com, an address or a range", item)
		}
	}
	switch {
	case !p.IsSet() && len(p.NoProxy) > 0:
		r.At("noProxy").Errorf("there is no proxy to make exceptions from; set proxy.https")
	case p.HTTP != nil && p.HTTPS == nil:
		r.At("http").Warnf("images and downloads come over https, and go round this proxy unless proxy.https is set too")
	}
}

// checkProxyURL never repeats the URL, or the library's error, which would.
func checkProxyURL(t *Text) error {
	if !t.isKnown() {
		return nil
	}
	u, err := url.Parse(ProxyURL(t, false))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Path, "/") != "" || u.RawQuery+u.Fragment != "" {
		return errors.New("expected a URL such as http://proxy.example.com:3128, with a valid port and no path")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("the port is not a number from 1 to 65535")
	}
	return nil
}
