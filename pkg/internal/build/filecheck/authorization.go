package filecheck

import (
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/build/release"
)

func authorization(c *check, r diag.Report, data []byte) {
	want := kind{name: "AuthorizationConfiguration", apiVersion: apiServerV1}
	config, ok := decode[*apiserver.AuthorizationConfiguration](c, r, data, want)
	if !ok {
		return
	}
	list := r.At("authorizers")
	var modes []string
	for i, authorizer := range config.Authorizers {
		modes = append(modes, string(authorizer.Type))
		c.checkAuthorizer(list.Index(i), authorizer)
	}
	if !flagcheck.MayAuthorizeProbes(modes) {
		list.Errorf("this %s", flagcheck.ProbesForbidden)
		return
	}
	for _, builtin := range []string{"Node", "RBAC"} {
		if !slices.Contains(modes, builtin) {
			list.Warnf("this file replaces the built-in --authorization-mode, and so turns %s off; "+
				"add {type: %[1]s, name: %s} to keep it", builtin, strings.ToLower(builtin))
		}
	}
}

func (c *check) checkAuthorizer(r diag.Report, a apiserver.AuthorizerConfiguration) {
	mode := string(a.Type)
	switch {
	case !slices.Contains(release.AuthorizationModes, mode):
		r.At("type").Errorf("got %s, expected one of %s",
			c.quote(mode), strings.Join(release.AuthorizationModes, ", "))
	case a.Type != apiserver.TypeWebhook:
		if name := strings.ToLower(mode); a.Name != name {
			r.At("name").Errorf("got %s, expected %s; only a webhook's name is free", c.quote(a.Name), name)
		}
	case a.Webhook == nil:
		r.At("webhook").Errorf("required for the type Webhook")
	case a.Webhook.ConnectionInfo.Type == apiserver.AuthorizationWebhookConnectionInfoTypeKubeConfigFile:
		name := ptr.Deref(a.Webhook.ConnectionInfo.KubeConfigFile, "")
		c.referAbsolute(r.At("webhook", "connectionInfo", "kubeConfigFile"), name, kubeconfig)
	}
}
