package config

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/filecheck"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
)

// APIServer is the settings of kube-apiserver.
type APIServer struct {
	Component
	OIDC  *OIDC `json:"oidc,omitzero" doc:"Sign-in through an OpenID Connect provider"`
	Audit Audit `json:"audit,omitzero" doc:"The audit log, which records who did what"`

	PodSecurity    *PodSecurity `json:"podSecurity,omitzero" doc:"Default Pod Security levels, for namespaces that have no Pod Security labels"`
	Authentication *Text        `json:"authentication,omitzero" doc:"The API server's AuthenticationConfiguration file. It cannot be used together with oidc"`
	Encryption     Encryption   `json:"encryption,omitzero" doc:"What is encrypted in etcd. Default: Secrets, with the cluster's own key"`
}

// OIDC lets people sign in through an OpenID Connect provider.
type OIDC struct {
	IssuerURL      string `json:"issuerURL" need:"" doc:"The provider's https URL, exactly as its tokens have it"`
	ClientID       string `json:"clientID" need:"" doc:"The client ID, which the tokens have as their audience"`
	UsernameClaim  string `json:"usernameClaim,omitzero" doc:"The claim that names the user. Default: sub"`
	UsernamePrefix string `json:"usernamePrefix,omitzero" doc:"A prefix for each user name, such as oidc:"`
	GroupsClaim    string `json:"groupsClaim,omitzero" doc:"The claim that lists the groups"`
	GroupsPrefix   string `json:"groupsPrefix,omitzero" doc:"A prefix for each group name, such as oidc:"`
	CA             *Text  `json:"ca,omitzero" doc:"The provider's CA, in PEM"`
}

// Audit is the API server's log of who did what.
type Audit struct {
	Enabled *bool `json:"enabled,omitzero" doc:"Log to /var/log/kubernetes/audit on each control-plane node, up to 1.1 GB. Default: true with the profile cis"`
	Policy  *Text `json:"policy,omitzero" doc:"An audit Policy. Default: one that logs no object's contents"`
}

// IsOn reports whether the API servers keep the log.
func (a Audit) IsOn() bool { return a.Enabled != nil && *a.Enabled }

// PolicyFile returns the user's policy as the API server gets it. Release 0.1.0 took one that is a YAML mapping in
// braces, so that gets the marker without which the API server reads it as JSON. The lines keep their numbers.
func (a Audit) PolicyFile() []byte {
	text := a.Policy.Decoded()
	if filecheck.IsMistakenForJSON(text) {
		return append([]byte("--- "), text...)
	}
	return text
}

func (a APIServer) check(r diag.Report) {
	if a.OIDC != nil {
		a.OIDC.check(r.At("oidc"))
		checkFixed(r.At("extraArgs"), a.ExtraArgs, map[string]string{
			"authentication-config": "the API server refuses it beside oidc; use one of them",
		})
	}
	a.Audit.check(r.At("audit"))
}

func (o OIDC) check(r diag.Report) {
	if !flagcheck.IsIssuerURL(o.IssuerURL) {
		r.At("issuerURL").Errorf("expected an https URL with no user or query, " +
			"exactly as the provider's tokens have it")
	}
	if o.ClientID == "" {
		r.At("clientID").Add(errRequired)
	}
	if o.CA != nil {
		checkTrusted(r.At("ca"), o.CA)
	}
}

func (a Audit) check(r diag.Report) {
	if a.Policy != nil && a.Enabled == nil {
		r.At("policy").Errorf("nothing reads this until enabled is true")
	}
}
