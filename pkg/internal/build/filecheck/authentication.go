package filecheck

import (
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/apis/apiserver"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// The versions of most of the API server's files.
const (
	apiServerV1      = "apiserver.config.k8s.io/v1"
	apiServerV1beta1 = "apiserver.config.k8s.io/v1beta1"
)

// probedPaths are those that the kubelet and load balancers ask for, with no credentials.
var probedPaths = []string{"/livez", "/readyz"}

func authentication(c *check, r diag.Report, data []byte) {
	want := kind{name: "AuthenticationConfiguration", apiVersion: apiServerV1beta1}
	config, ok := decode[*apiserver.AuthenticationConfiguration](c, r, data, want)
	if !ok {
		return
	}
	version := r.At("apiVersion")
	if node := version.Node(); node != nil && node.Value == apiServerV1 && !c.Release.Can.AuthenticationV1 {
		version.Errorf("Kubernetes %s does not read this file as v1; write %s", c.Release, apiServerV1beta1)
	}
	for i, authenticator := range config.JWT {
		c.checkAuthenticator(r.At("jwt").Index(i), authenticator)
	}
	c.checkAnonymous(r.At("anonymous"), config.Anonymous)
}

func (c *check) checkAuthenticator(r diag.Report, a apiserver.JWTAuthenticator) {
	if !flagcheck.IsIssuerURL(a.Issuer.URL) {
		r.At("issuer", "url").Errorf("got %s, expected an https URL with no user or query, "+
			"exactly as the provider's tokens have it", c.quote(a.Issuer.URL))
	}
	switch at := r.At("issuer", "audiences"); {
	case len(a.Issuer.Audiences) == 0:
		at.Errorf("required: the audience of the tokens, which is usually the client's ID")
	case len(a.Issuer.Audiences) > 1 && a.Issuer.AudienceMatchPolicy != apiserver.AudienceMatchPolicyMatchAny:
		at.Errorf("several audiences need `audienceMatchPolicy: MatchAny` beside them")
	}
	mappings := r.At("claimMappings")
	username := a.ClaimMappings.Username
	if username.Claim == "" && username.Expression == "" {
		mappings.At("username").Errorf(`required: a claim or an expression, such as {claim: sub, prefix: "id:"}`)
	}
	checkPrefix(mappings.At("username"), username)
	checkPrefix(mappings.At("groups"), a.ClaimMappings.Groups)
}

func checkPrefix(r diag.Report, mapping apiserver.PrefixedClaimOrExpression) {
	if mapping.Claim != "" && mapping.Prefix == nil {
		r.Errorf(`a claim needs a prefix beside it; for none, write prefix: ""`)
	}
}

func (c *check) checkAnonymous(r diag.Report, anonymous *apiserver.AnonymousAuthConfig) {
	if anonymous == nil {
		c.FlagProblems = append(c.FlagProblems, flagcheck.AnonymousByFlags(c.Flags)...)
		return
	}
	if flag := c.Flags.Last("anonymous-auth"); flag != "" {
		c.FlagProblems = append(c.FlagProblems, flagcheck.Problem{
			Flags:   cmdline.Line{flag},
			Message: "the API server refuses --anonymous-auth beside the key anonymous of its file; remove the flag",
		})
	}
	closed := slices.DeleteFunc(slices.Clone(probedPaths), func(path string) bool {
		isListed := slices.Contains(anonymous.Conditions, apiserver.AnonymousAuthCondition{Path: path})
		return anonymous.Enabled && (isListed || len(anonymous.Conditions) == 0)
	})
	if len(closed) > 0 {
		r.Errorf("the probes of the API server are anonymous, and would get 401 for %s; to allow no more "+
			"than those, write `anonymous: {enabled: true, conditions: [{path: /livez}, {path: /readyz}]}`",
			strings.Join(closed, " and "))
	}
}
