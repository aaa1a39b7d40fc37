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
	NoProxy []string `json:"noProxy,omitzero" doc:"Hosts, domains and ranges that bypass the proxy, in addition to the cluster's own names and ranges"`
}

// IsSet reports whether there is a proxy.
func (p Proxy) IsSet() bool { return p.HTTP != nil || p.HTTPS != nil }

// Exceptions returns the items of noProxy, each of which may itself be a list with commas.
// curl and apt know *.example.com only as .example.com.
func (p Proxy) Exceptions() []string {
	joined := strings.ReplaceAll(strings.Join(p.NoProxy, ","), "*.", ".")
	return strings.FieldsFunc(joined, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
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
	userinfo := rest[:at]
	name, _, hasPassword := strings.Cut(userinfo, ":")
	switch {
	case !conceal:
		userinfo = escapeUserinfo(userinfo)
	case hasPassword:
		userinfo = name + ":<secret>"
	default: // a token in the place of the user
		userinfo = "<secret>"
	}
	return scheme + "://" + userinfo + rest[at:]
}

var percentEscape = regexp.MustCompile(`^%[0-9A-Fa-f]{2}`)

// escapeUserinfo percent-encodes what a URL cannot hold, and keeps the escapes that are already there.
func escapeUserinfo(userinfo string) string {
	var escaped strings.Builder
	for i, c := range []byte(userinfo) {
		if strings.IndexByte(userinfoCharacters, c) >= 0 || percentEscape.MatchString(userinfo[i:]) {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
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
		r.At("http").Warnf("images and downloads come over https, and bypass this proxy unless proxy.https is set too")
	}
}

// checkProxyURL never repeats the URL, or the library's error, which would.
func checkProxyURL(t *Text) error {
	if !t.isKnown() {
		return nil
	}
	if err := t.checkIntact(); err != nil {
		return err
	}
	u, err := url.Parse(ProxyURL(t, false))
	valid := err == nil && isHTTP(u) && strings.Trim(u.Path, "/") == "" && u.RawQuery+u.Fragment == ""
	if !valid {
		return errors.New("expected a URL such as http://proxy.example.com:3128, with a valid port and no path")
	}
	if u.Port() == "" {
		return nil
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
		return errors.New("the port is not a number from 1 to 65535")
	}
	return nil
}
