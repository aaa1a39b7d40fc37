package render

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/build/filecheck"
	"github.com/renderer/renderer/pkg/internal/build/release"
)

const (
	serverDir    = "/etc/kubernetes/pki/kube-apiserver/"
	schedulerDir = "/etc/kubernetes/pki/kube-scheduler/"

	policyHead     = "apiVersion: audit.k8s.io/v1\nkind: Policy\n"
	serverHead     = "apiVersion: apiserver.config.k8s.io/v1\nkind: "
	authnHead      = serverHead + "AuthenticationConfiguration\n"
	authzHead      = serverHead + "AuthorizationConfiguration\nauthorizers:\n"
	admissionHead  = serverHead + "AdmissionConfiguration\nplugins:\n"
	encryptionHead = serverHead + "EncryptionConfiguration\nresources:\n- resources: [secrets]\n  providers:\n"
	schedulerHead  = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

	schedulerConnection = "clientConnection: {kubeconfig: " + schedulerDir + "kubeconfig}\n"
	nodeAndRBAC         = "- {type: Node, name: node}\n- {type: RBAC, name: rbac}\n"
	podSecurityEntry    = "- name: PodSecurity\n  configuration:\n" +
		"    apiVersion: pod-security.admission.config.k8s.io/v1\n    kind: PodSecurityConfiguration\n"
	limitsFile = "apiVersion: eventratelimit.admission.k8s.io/v1alpha1\nkind: Configuration\n" +
		"limits: [{type: Server, qps: 5, burst: 9}]\n"
	webhookFile = "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\n" +
		"clusters:\n- {name: unused, cluster: {certificate-authority: /gone.crt}}\n" +
		"- {name: a, cluster: {server: 'https://a.test', certificate-authority: %s}}\n"

	// blamed ends the line that a diagnostic has to point at.
	blamed = " # here"
)

func indented(text string) string {
	return "      " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n      ") + "\n"
}

func blamedLine(text string) int {
	before, _, _ := strings.Cut(text, blamed)
	return strings.Count(before, "\n") + 1
}

// withFile returns a config in which the last flag names a file. Two sound files lie beside it.
func withFile(flags, contents string) string {
	program, dir := "apiServer", serverDir
	if strings.HasSuffix(flags, "--config") {
		program, dir = "scheduler", schedulerDir
	}
	return flagsFor(program, flags+"="+dir+"a.yaml") + "  files:\n" +
		fmt.Sprintf("  - {path: %slimits.yaml, contents: %q}\n", serverDir, limitsFile) +
		fmt.Sprintf("  - {path: %shook.yaml, contents: %q}\n", serverDir, fmt.Sprintf(webhookFile, "ca.crt")) +
		"  - path: " + dir + "a.yaml\n    contents: |\n" + indented(contents)
}

func keyOfSize(size int) string { return base64.StdEncoding.EncodeToString(make([]byte, size)) }

func authenticator(issuer, username string) string {
	return authnHead + "jwt:\n- issuer: " + issuer + "\n  claimMappings:\n    username: " + username + "\n"
}

func authzWebhook(file string) string {
	return authzHead + nodeAndRBAC + "- type: Webhook\n  name: own\n  webhook:\n" +
		"    timeout: 3s\n    subjectAccessReviewVersion: v1\n    failurePolicy: Deny\n" +
		"    connectionInfo: {type: KubeConfigFile, kubeConfigFile: " + file + "}" + blamed
}

const (
	soundIssuer   = "{url: 'https://a.test', audiences: [a]}"
	soundUsername = "{claim: sub, prefix: ''}"
	withLimits    = "--enable-admission-plugins=NodeRestriction,EventRateLimit --admission-control-config-file"
	withImages    = "--enable-admission-plugins=NodeRestriction,ImagePolicyWebhook --admission-control-config-file"
)

// A row with no line marked blames its first flag.
var fileVerdicts = []struct{ flags, contents, says string }{
	{"--audit-policy-file", policyHead + "rules: [{level: Metadata}]", ""},
	{"--audit-policy-file", policyHead + "rules:\n- level: None\n- level: metadata" + blamed, `"metadata"`},
	{"--audit-policy-file", policyHead + "rules:\n- level: None\n  resources:\n  - group: apps\n  - group: batch/v1" +
		blamed, "batch/v1"},
	{"--audit-policy-file", policyHead + "rules:\n- level: None\n  nonResourceURLs: [healthz]" + blamed, "'/'"},
	{"--audit-policy-file", policyHead + "rules:\n- level: None\n  verbs: get" + blamed, "expected a list"},
	{"--audit-policy-file",
		policyHead + "rules:\n- level: None\n  verb: [get]" + blamed, "warning: did you mean verbs?"},
	{"--audit-policy-file", policyHead + "rules: []" + blamed, "at least one rule"},
	{"--audit-policy-file", "kind: Policy\napiVersion: audit.k8s.io/v1beta1" + blamed, "audit.k8s.io/v1"},
	{"--audit-policy-file", "{apiVersion: audit.k8s.io/v1, kind: Policy}" + blamed, "as JSON"},
	{"--audit-policy-file", policyHead + "rules: a: b" + blamed, "not valid YAML"},

	{"--authentication-config", authenticator(soundIssuer, soundUsername), ""},
	{"--authentication-config",
		authenticator("{url: 'http://a.test', audiences: [a]}"+blamed, soundUsername), "https"},
	{"--authentication-config", authenticator("{url: 'https://a.test'}"+blamed, soundUsername), "audience"},
	{"--authentication-config", authenticator(soundIssuer, "{claim: sub}"+blamed), "needs a prefix"},
	{"--authentication-config", authenticator(soundIssuer, "{expression: claims.sub}"), ""},
	{"--authentication-config", authnHead + "jwts: []" + blamed, "did you mean jwt?"},
	{"--authentication-config", authnHead + "jwt: []\njwt: []" + blamed, "already set"},
	{"--authentication-config", authnHead + "anonymous: {enabled: false}" + blamed, "401 for /livez and /readyz"},
	{"--anonymous-auth=true --authentication-config", authnHead + "anonymous: {enabled: true}", "remove the flag"},
	{"--authorization-mode=Node,RBAC,AlwaysAllow --authentication-config", authnHead, "401"},
	{"--authorization-mode=Node,RBAC,AlwaysAllow --authentication-config",
		authnHead + "anonymous: {enabled: true}", ""},

	{"--authorization-config", authzHead + nodeAndRBAC, ""},
	{"--authorization-config",
		authzHead + "- {type: Node, name: node}\n- {type: RBAC, name: roles}" + blamed, "expected rbac"},
	{"--authorization-config", serverHead + "AuthorizationConfiguration\nauthorizers: []" + blamed, "403"},
	{"--authorization-config", authzWebhook(serverDir + "hook.yaml"), ""},
	{"--authorization-config", authzWebhook("hook.yaml"), "absolute path"},
	{"--authorization-config", authzWebhook(serverDir + "gone.yaml"), "not among the files"},
	{"--authorization-webhook-version=v1 --authorization-config", authzHead + nodeAndRBAC, "cannot be used beside"},

	{withLimits, admissionHead + "- {name: EventRateLimit, path: limits.yaml}", ""},
	{withLimits, admissionHead + "- {name: EventRateLimit, path: /etc/limits.yaml}" + blamed, "does not mount"},
	{withLimits, admissionHead + "- {name: EventRateLimit, path: gone.yaml}" + blamed, "gone.yaml"},
	{withLimits, admissionHead + "- {name: EventRateLimit}", "does not start without settings"},
	{withLimits,
		admissionHead + "- name: EventRateLimit\n  configuration: {limits: []}" + blamed, "kind Configuration"},
	{withImages, "imagePolicy: {kubeConfigFile: " + serverDir + "hook.yaml}", ""},
	{withImages, "imagePolicy: {kubeConfigFile: hook.yaml}" + blamed, "does not mount"},
	{"--admission-control-config-file", admissionHead + "- {name: EventRateLimit, path: gone.yaml}" + blamed,
		"warning: nothing reads"},
	{"--admission-control-config-file", admissionHead + podSecurityEntry + "    defaults: {warn: baseline}", ""},
	{"--admission-control-config-file", admissionHead + podSecurityEntry + "    defaults: {warn: strict}" + blamed,
		"strict"},
	{"--admission-control-config-file",
		admissionHead + podSecurityEntry + "    exemption: {}" + blamed, "exemptions?"},
	{"--admission-control-config-file",
		admissionHead + podSecurityEntry + "    defaults: {enforce: baseline}" + blamed,
		"kube-system"},

	{"--encryption-provider-config",
		encryptionHead + "  - aescbc: {keys: [{name: a, secret: " + keyOfSize(16) + "}]}", ""},
	{"--encryption-provider-config",
		encryptionHead + "  - secretbox: {keys: [{name: a, secret: " + keyOfSize(16) + "}]}" +
			blamed, "32 bytes"},
	{"--tracing-config-file",
		serverHead + "TracingConfiguration\nsamplingRatePerMillion: 1000001" + blamed, "1000001"},
	{"--authentication-token-webhook-config-file", fmt.Sprintf(webhookFile, "ca.crt"), ""},
	{"--authentication-token-webhook-config-file", strings.TrimSpace(fmt.Sprintf(webhookFile, "gone.crt")) + blamed,
		"gone.crt"},
	{"--authentication-token-webhook-config-file", "clusters: [{name: a}]" + blamed, "selects no server"},

	{"--config", schedulerHead + schedulerConnection, ""},
	{"--config", schedulerHead + "clientConnection: {qps: 100}" + blamed, "ignores --kubeconfig"},
	{"--config",
		schedulerHead + "clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}" + blamed, "not mount"},
	{"--config",
		"kind: KubeSchedulerConfiguration\napiVersion: kubescheduler.config.k8s.io/v1beta3" + blamed, "io/v1"},
	{"--config",
		schedulerHead + schedulerConnection + "profiles: [{schedulerName: own}]" + blamed, "default-scheduler"},
	{"--config", schedulerHead + schedulerConnection + "profiles:\n- pluginConfig:\n  - name: NodeResourcesFit\n" +
		"    args: {scoringStrategy: {type: MostAllocated}}\n  - {name: OutOfTree, args: {a: b}}", ""},
	{"--config", schedulerHead + schedulerConnection + "profiles:\n- pluginConfig:\n  - name: NodeResourcesFit\n" +
		"    args: {scoringStrategie: {}}" + blamed, "did you mean scoringStrategy?"},
	{"--config", schedulerHead + schedulerConnection + "leaderElection: {resourceName: own}" + blamed, "the guard"},
	{"--config",
		schedulerHead + schedulerConnection + "leaderElection: {leaderElect: false}" + blamed, "warning: wins"},
	{"--config", schedulerHead + schedulerConnection + "leaderElection:\n  renewDeadline: 20s" + blamed, "shorter"},
	{"--leader-elect-renew-deadline=20s --config", schedulerHead + schedulerConnection, "shorter"},
	{"--leader-elect-renew-deadline=20s --config",
		schedulerHead + schedulerConnection + "leaderElection: {leaseDuration: 30s}", ""},
}

func TestFilesThatFlagsName(t *testing.T) {
	for _, row := range fileVerdicts {
		text := withFile(row.flags, row.contents)
		line := firstFlagLine
		if strings.Contains(text, blamed) {
			line = blamedLine(text)
		}
		wantVerdict(t, text, line, row.says)
	}
}

func TestAUnitMayWriteTheFileThatAnotherNames(t *testing.T) {
	text := withFile(withLimits, admissionHead+"- {name: EventRateLimit, path: gone.yaml}"+blamed) +
		`  units: [{name: own.service, contents: "[Service]\nExecStart=/bin/true\n"}]`
	wantVerdict(t, text, blamedLine(text), "warning: gone.yaml")
}

func TestAnErrorInTheTextOfAKeyNamesItsLine(t *testing.T) {
	const (
		policy = policyHead + "rules: [{level: None}]\nomitStages: [Received]" + blamed
		key    = "  apiServer:\n    audit:\n     enabled: true\n     policy: "
	)
	inline := oneNode + key + "|\n" + indented(policy)
	wantVerdict(t, inline, blamedLine(inline), `omitStages[0]: invalid value: "Received"`)
	wantVerdict(t, oneNode+key+"{file: p.yaml}", 10, "p.yaml:4: omitStages[0]", "p.yaml", policy)

	// The last lines of a base lie beyond its last node.
	wantVerdict(t, "extends: [base.yaml]\n", blamedLine(inline), "base.yaml:", "base.yaml", inline)

	older := strings.Replace(oneNode, "1.34", "1.33", 1) +
		"  apiServer:\n    authentication: |\n" + indented(authnHead)
	wantVerdict(t, older, 9, "write apiserver.config.k8s.io/v1beta1")
}

func TestAnAuditPolicyInBracesIsWrittenSoThatTheAPIServerReadsIt(t *testing.T) {
	const policy = "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"
	output := renderConfig(t, fmt.Sprintf("  apiServer: {audit: {enabled: true, policy: %q}}\n", policy))
	if got := string(output["tls/kube-apiserver/audit-policy.yaml"].Data); got != "--- "+policy {
		t.Errorf("got %q", got)
	}
}

// Each word of each file is replaced by a secret in turn, or joined to one, as a slip of the hand might.
func TestNoMessageQuotesASecretFile(t *testing.T) {
	const secret = "Hunter_2"
	random := rand.New(rand.NewPCG(3, 4))
	reader := filecheck.Reader{Release: release.All()[1]}
	for _, row := range fileVerdicts {
		flag := row.flags[strings.LastIndex(row.flags, "--")+len("--"):]
		words := strings.Split(row.contents, " ")
		for i, word := range words {
			changed := slices.Clone(words)
			changed[i] = []string{secret, secret + word, secret + ":", "*" + secret, "!!int " + secret}[random.IntN(5)]
			file := filecheck.File{Path: "/a", Data: []byte(strings.Join(changed, " ")), Secret: true}
			said := filecheck.ForFlag("kube-scheduler", flag).Check(file, reader).Diagnostics.Error()
			if strings.Contains(said, secret) {
				t.Errorf("got\n%s\nfor\n%s", said, file.Data)
			}
		}
	}
}
