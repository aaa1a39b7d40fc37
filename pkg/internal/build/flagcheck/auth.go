package flagcheck

import (
	"net/url"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

func withPrefix(line cmdline.Line, prefix string) cmdline.Line {
	return slices.DeleteFunc(slices.Clone(line), func(f cmdline.Flag) bool {
		return !strings.HasPrefix(f.Name(), prefix)
	})
}

func oidc(line cmdline.Line) Problems {
	flags := withPrefix(line, "oidc-")
	if len(flags) == 0 {
		return nil
	}
	if line.Value("authentication-config") != "" {
		return errorAmong(append(flags, line.Last("authentication-config")),
			"--authentication-config cannot be used beside --%s; list the provider under jwt in that file",
			flags[0].Name())
	}
	for _, needed := range []string{"oidc-issuer-url", "oidc-client-id"} {
		if line.Value(needed) == "" {
			return errorAmong(flags, "--%s needs --%s; controlPlane.apiServer.oidc sets both", flags[0].Name(), needed)
		}
	}
	var problems Problems
	if issuer := line.Last("oidc-issuer-url"); !IsIssuerURL(issuer.Value()) {
		problems = errorAt(issuer, "--oidc-issuer-url has to be an https URL with no user or query, "+
			"exactly as the provider's tokens have it")
	}
	for _, prefix := range line.All("oidc-username-prefix", "oidc-groups-prefix") {
		if prefix.IsQuoted() {
			problems = append(problems, warningAt(prefix,
				"no shell reads --%s, so its quotes become part of each name; take them out", prefix.Name())...)
		}
	}
	return problems
}

// modeFiles are the authorization modes that need a file, each with its flag.
var modeFiles = []struct{ mode, flag string }{
	{"ABAC", "authorization-policy-file"},
	{"Webhook", "authorization-webhook-config-file"},
}

func authorization(line cmdline.Line) Problems {
	const name = "authorization-mode"
	if file := line.Last("authorization-config"); file.Value() != "" {
		older := slices.Concat(line.All(name), withPrefix(line, "authorization-webhook-"))
		if len(older) == 0 {
			return nil
		}
		return errorAmong(append(older, file), "--authorization-config cannot be used beside --%s; "+
			"put that in the file", older[0].Name())
	}

	var problems Problems
	modes := line.Items(name)
	for _, needs := range modeFiles {
		isOn := slices.Contains(modes, needs.mode)
		hasFile := line.Value(needs.flag) != ""
		switch {
		case isOn && !hasFile:
			problems = append(problems, errorAt(line.Listing(name, needs.mode),
				"the authorization mode %s needs --%s", needs.mode, needs.flag)...)
		case hasFile && !isOn:
			problems = append(problems, errorAt(line.Last(needs.flag),
				"--%s needs the mode %s; add --%s=Node,RBAC,%[2]s", needs.flag, needs.mode, name)...)
		}
	}
	if len(modes) > 0 && !MayAuthorizeProbes(modes) {
		problems = append(problems, errorAt(line.Last(name), "--%s %s", name, ProbesForbidden)...)
	}
	if line.Value("authentication-config") == "" {
		problems = append(problems, AnonymousByFlags(line)...)
	}
	return problems
}

// ProbesForbidden ends the message about authorizers for which MayAuthorizeProbes is false.
const ProbesForbidden = "has no authorizer that would allow the kubelet's probes, so they would get 403; add RBAC"

// MayAuthorizeProbes reports whether one of the authorizers can allow an anonymous request for /livez.
func MayAuthorizeProbes(modes []string) bool {
	return slices.ContainsFunc(modes, func(mode string) bool { return mode != "Node" && mode != "AlwaysDeny" })
}

// AnonymousByFlags checks that the probes get in where no authentication file has the key anonymous.
func AnonymousByFlags(line cmdline.Line) Problems {
	const name = "authorization-mode"
	flag := line.Listing(name, "AlwaysAllow")
	if line.Has(name) && len(line.Items(name)) == 0 { // which also means AlwaysAllow
		flag = line.Last(name)
	}
	if flag == "" {
		return nil
	}
	return errorAt(flag, "with the --authorization-mode AlwaysAllow, the API server turns anonymous requests off, "+
		"and the kubelet's probes would get 401; use Node,RBAC")
}

// IsIssuerURL reports whether the API server takes a URL as that of an OpenID Connect provider.
func IsIssuerURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	hasExtras := u.User != nil || u.RawQuery != "" || u.Fragment != ""
	return u.Scheme == "https" && u.Host != "" && !hasExtras
}
