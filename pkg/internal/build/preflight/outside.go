package preflight

import (
	"slices"

	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// outsideServer is one without which an API server is never ready, or refuses every request.
type outsideServer struct {
	what     string
	isUsedBy func(apiServer trial.Program) bool
	// The API server does without it if flags are taken out, and instead is added.
	flags, instead []string
}

var outsideServers = []outsideServer{
	{what: "the KMS plugin", isUsedBy: usesKMS, flags: []string{"encryption-provider-config"}},
	{what: "the audit webhook", isUsedBy: usesAuditWebhook, flags: []string{"audit-webhook-config-file"}},
	{what: "the egress proxy", isUsedBy: usesEgressProxy, flags: []string{"egress-selector-config-file"}},
	{
		what:     "the authorization webhook",
		isUsedBy: usesAuthorizationWebhook,
		flags:    []string{"authorization-config", "authorization-mode", "authorization-webhook-config-file"},
		instead:  []string{"--authorization-mode=Node,RBAC"},
	},
}

// decodeFile returns as much as can be read of the file that a flag names. The program reports what cannot.
func decodeFile[T any](program trial.Program, flag string) T {
	var decoded T
	_ = yaml.Unmarshal(program.Files[cmdline.Parse(program.Args).Value(flag)], &decoded)
	return decoded
}

func usesKMS(apiServer trial.Program) bool {
	isKMS := func(p apiserverv1.ProviderConfiguration) bool { return p.KMS != nil }
	file := decodeFile[apiserverv1.EncryptionConfiguration](apiServer, "encryption-provider-config")
	return slices.ContainsFunc(file.Resources, func(rule apiserverv1.ResourceConfiguration) bool {
		return slices.ContainsFunc(rule.Providers, isKMS)
	})
}

func usesAuditWebhook(apiServer trial.Program) bool {
	type kubeconfig struct{ Clusters []struct{} }
	return len(decodeFile[kubeconfig](apiServer, "audit-webhook-config-file").Clusters) > 0
}

func usesEgressProxy(apiServer trial.Program) bool {
	file := decodeFile[apiserverv1beta1.EgressSelectorConfiguration](apiServer, "egress-selector-config-file")
	return slices.ContainsFunc(file.EgressSelections, func(s apiserverv1beta1.EgressSelection) bool {
		return s.Connection.Transport != nil
	})
}

func usesAuthorizationWebhook(apiServer trial.Program) bool {
	modes := cmdline.Parse(apiServer.Args).Items("authorization-mode")
	file := decodeFile[apiserverv1beta1.AuthorizationConfiguration](apiServer, "authorization-config")
	for _, authorizer := range file.Authorizers {
		modes = append(modes, authorizer.Type)
	}
	return slices.Contains(modes, string(apiserverv1beta1.TypeWebhook))
}
