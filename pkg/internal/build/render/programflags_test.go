package render

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const (
	suite128 = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"
	suite256 = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
)

// In each row the last flag is the one to blame.
var flagVerdicts = map[string][]struct{ flags, says string }{
	"apiServer": {
		{"--v=2 --secure_port=1", "--secure-port cannot be set here, except to its built-in value 6443"},
		{"--anonymous-auth=false", "probes are anonymous"},
		{"--advertise-address=192.0.2.11", "each node's address"},
		{"--anonymous-auth --advertise-address=192.0.2.10 --enable-bootstrap-token-auth=1", ""},

		{"--v=2 --tls-cipher-suites=ECDHE-RSA-AES128-GCM-SHA256", "not the name of a cipher suite"},
		{"--tls-cipher-suites=" + suite128 + ",", `has ""`},
		{"--tls-cipher-suites=" + suite256, "HTTP/2"},
		{"--tls-cipher-suites=" + suite256 + " --tls-cipher-suites=" + suite128, ""},
		{"--tls-cipher-suites=" + suite256 + " --tls-min-version=VersionTLS13", ""},
		{"--tls-cipher-suites=" + suite256 + " --disable-http2-serving", ""},
		{"--tls-min-version=TLS1.2", "VersionTLS12"},
		{"--tls-min-version=TLS1.2 --tls-min-version=VersionTLS12", ""},

		{"--runtime-config='api/all=true'", "no shell reads --runtime-config"},
		{`--api-audiences="a,b"`, "no shell reads"},
		{`--service-account-issuer="https://a.test"`, "no shell reads"},
		{`--enable-admission-plugins="NodeRestriction" --api-audiences="a","b"`, ""},
		{"--oidc-issuer-url=https://a.test --oidc-client-id=a --oidc-groups-prefix='a:'", "warning: no shell reads"},

		{"--runtime-config=api/all", "write api/all=true"},
		{"--runtime-config=api/beta=1", "write api/beta=true"},
		{"--runtime-config=batch", "expected GROUP/VERSION"},
		{"--runtime-config=batch/v1/Jobs=true", "in lower case"},
		{"--runtime-config=batch/v1=yes", "expected true or false"},
		{"--runtime-config=settings.k8s.io/v1alpha1", "does not have"},
		{"--runtime-config=api/all=false,api/ga=true --runtime-config=apps/v1/daemonsets=0", "DaemonSet"},
		{"--runtime-config=api/all=false", "api/all=false turns off"},
		{"--runtime-config=api/v1=false", "every kubelet"},
		{"--runtime-config=coordination.k8s.io/v1=false", "leader election"},
		{"--runtime-config=api/all=false,api/ga=true,api/legacy=false,v1", ""},
		{"--runtime-config=api/beta=false,autoscaling/v2=false,resource.k8s.io/v1beta2", ""},
		{"--runtime-config=flowcontrol.apiserver.k8s.io/v1=false --enable-priority-and-fairness=false", ""},

		{"--allow-privileged=false", "DaemonSet kube-system/kube-proxy"},
		{"--goaway-chance=0.021", "0 to 0.02"},
		{"--goaway-chance=0.02 --audit-log-format=text", ""},

		{"--authorization-mode=AlwaysAllow", "401"},
		{"--authorization-mode=Node", "403"},
		{"--authorization-mode=Node,RBAC,ABAC", "needs --authorization-policy-file"},
		{"--oidc-username-claim=email", "needs --oidc-issuer-url"},
		{"--oidc-client-id=a --oidc-issuer-url=http://a.test", "https"},

		{"--v=2 --event-ttl=2h --disable-admission-plugins=NodeRestriction", "both enabled and disabled"},
		{"--enable-admission-plugins=NodeRestriction,ImagePolicyWebhook", "does not start without settings"},
		{"--enable-admission-plugins=NodeRestriction,", "a comma too many"},
		{"--enable-admission-plugins=NodeRestriction,AlwaysDeny", "refuses every write"},
		{"--disable-admission-plugins=ServiceAccount", "no pod gets a token"},
		{"--admission-control=NodeRestriction", "which is built in"},
		{"--enable-admission-plugins=NodeRestriction,PodNodeSelector", ""},

		{"--audit-log-path=/var/log/audit.log", "cannot write"},
		{"--audit-log-path=audit.log", "cannot write"},
		{"--audit-log-path=/etc/kubernetes/pki/kube-apiserver/audit.log", "cannot write"},
		{"--audit-log-path=-", "warning: logs nothing"},
		{"--v=2 --token-auth-file=tokens.csv", "does not mount"},
		{"--v=2 --kubelet-client-key=/etc/kubernetes/pki/a.key", "does not mount"},
	},
	"controllerManager": {
		{"--cluster-cidr=10.9.0.0/16", "set network.podCIDR"},
		{"--node-cidr-mask-size=25", "set network.nodeMask"},
		{"--leader-elect-resource-name=kube-scheduler", "the guard watches"},
		{"--node-cidr-mask-size=24 --leader-elect --leader-elect-resource-namespace=kube-system", ""},

		{"--leader-elect-lease-duration=10s", "has to be shorter"},
		{"--leader-elect-lease-duration=30s --leader-elect-renew-deadline=30s", "has to be shorter"},
		{"--leader-elect-renew-deadline=6s --leader-elect-retry-period=5s", "1.2 times"},
		{"--leader-elect-retry-period=0s", "more than zero"},
		{"--leader-elect-resource-lock=endpoints", "only leases"},
		{"--leader-elect-renew-deadline=6001ms --leader-elect-retry-period=5s", ""},

		{"--controllers=tokencleaner", "daemonset controller"},
		{"--controllers=*,-deployment-controller", "deployment controller"},
		{"--controllers=*,-ttl,bootstrapsigner", ""},
		{"--cert-dir=/var/run/kubernetes", "cannot write"},
	},
	"scheduler": {
		{"--leader-elect=false", "hand-over"},
		{"--leader-elect-renew-deadline=20s", "has to be shorter"},
		{"--logging-format=JSON", "use text, or json"},
		{"--logging-format=json --vmodule=a=2", "format text"},
		{"--vmodule=a", "--vmodule does not take"},
		{"--log-flush-frequency=0", "the default is 5s"},
		{"--logging-format=json --log-json-split-stream", "LoggingAlphaOptions"},
		{"--feature-gates=AllBeta=false --logging-format=json", "LoggingBetaOptions"},
		{"--feature-gates=LoggingAlphaOptions=true --logging-format=json --log-json-info-buffer-size=1Mi", ""},
	},
	"etcd": {
		{"--name=c2", "each member's name"},
		{"--name=c1 --listen-client-urls=https://127.0.0.1:2379,https://192.0.2.10:2379", ""},
		{"--heartbeat-interval=201", "at least 5 times"},
		{"--heartbeat-interval=200", ""},
		{"--heartbeat-interval=0", "at least 1"},
		{"--election-timeout=499", "at least 5 times"},
		{"--election-timeout=50001", "at most 50000"},
		{"--election-timeout=50000 --force-new-cluster=false --log-level=WARN", ""},
		{"--force-new-cluster", "drops all the others"},
		{"--discovery-srv=a.test", "beside --initial-cluster"},
		{"--auto-compaction-retention=7d", "such as 24h"},
		{"--auto-compaction-mode=revision --auto-compaction-retention=1000", ""},
		{"--auto-compaction-mode=daily", "periodic, revision"},
		{"--log-level=warning", "warn,"},
		{"--experimental-initial-corrupt-check=true", "has taken its place"},
		{"--experimental-watch-progress-notify-interval=5s", "has taken its place"},
		{"--tls-min-version=VersionTLS12", "expected TLS1.2 or TLS1.3"},
		{"--tls-min-version=TLS1.3 --tls-max-version=TLS1.2", "is below"},
		{"--tls-min-version=TLS1.3 --cipher-suites=" + suite128, "cannot be chosen"},
		{"--cipher-suites=" + suite256, "HTTP/2"},
		{"--cipher-suites=AES128-SHA", "not the name of a cipher suite"},
		{"--cipher-suites=" + suite256 + "," + suite128, ""},
		{"--wal-dir=/var/lib/etcd-wal", "cannot write"},
		{"--log-outputs=stderr,/var/log/etcd.log", "cannot write"},
		{"--wal-dir=/var/lib/etcd/wal --log-outputs=stdout", ""},
	},
}

func TestFlagsOfTheControlPlane(t *testing.T) {
	for program, rows := range flagVerdicts {
		for _, row := range rows {
			lastLine := firstFlagLine + strings.Count(row.flags, " ")
			wantVerdict(t, flagsFor(program, row.flags), lastLine, row.says)
		}
	}
}

func TestAnErrorFollowsItsFlagAmongOthers(t *testing.T) {
	harmless := map[string]string{
		"apiServer": "--event-ttl=3h", "controllerManager": "--v=1", "scheduler": "--v=1", "etcd": "--max-wals=6",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, program := range []string{"apiServer", "controllerManager", "scheduler", "etcd"} {
		for range 8 {
			row := flagVerdicts[program][random.IntN(len(flagVerdicts[program]))]
			before := strings.Repeat(harmless[program]+" ", random.IntN(5)) + row.flags
			after := strings.Repeat(" "+harmless[program], random.IntN(5))
			wantVerdict(t, flagsFor(program, before+after), firstFlagLine+strings.Count(before, " "), row.says)
		}
	}
}

func TestFlagsThatDependOnOtherKeys(t *testing.T) {
	const (
		audit   = "    audit: {enabled: true}\n"
		gates   = "  featureGates: {EnvFiles: true}\n"
		metrics = "metrics: {controlPlane: true}\n"
	)
	for _, row := range []struct{ program, flag, more, says string }{
		{"apiServer", "--audit-log-format=text", audit, "json, legacy"},
		{"apiServer", "--audit-log-path=/var/log/kubernetes/audit", audit, "names the directory"},
		{"apiServer", "--audit-log-path=/var/log/kubernetes/audit.log", audit, "cannot write"},
		{"apiServer", "--audit-log-path=/var/log/kubernetes/audit/a/b.log", audit, ""},
		{"apiServer", "--audit-log-path=/dev/stdout", audit, ""},
		{"apiServer", "--enable-admission-plugins=NodeRestriction,EventRateLimit",
			"    podSecurity: {warn: baseline}\n", "does not start without settings"},
		{"scheduler", "--feature-gates=EnvFiles=false", gates, "it would replace"},
		{"scheduler", "--feature-gates=EnvFiles=true", gates, ""},
		{"scheduler", "--tls-cert-file=/a", metrics, "with metrics.controlPlane"},
		{"etcd", "--name=e1", "    nodes: [{name: e1, address: 192.0.2.1}, {name: e2, address: 192.0.2.2}, " +
			"{name: e3, address: 192.0.2.3}]\n", "each member's name"},
	} {
		wantVerdict(t, flagsFor(row.program, row.flag)+row.more, firstFlagLine, row.says)
	}
}

func TestPrivilegesMayBeOffIfNoPodOfTheClusterNeedsThem(t *testing.T) {
	text := flagsFor("apiServer", "--allow-privileged=false") + "network: {kubeProxy: none}"
	if plan, found := planOrDiagnostics(t, text); plan == nil {
		t.Error(found)
	}
}

func TestRestatingEveryBuiltInFlagChangesNoFlag(t *testing.T) {
	const more = "metrics: {controlPlane: true}\n"
	sortedFlags := func(plan *Plan, program string) []string {
		pod := plan.manifests.Pods[program]
		return slices.Sorted(slices.Values(staticpod.Main(program, &pod.Spec).Command[1:]))
	}
	plain, _ := planOrDiagnostics(t, oneNode+more)
	for key, program := range map[string]string{
		"apiServer": staticpod.APIServer, "controllerManager": staticpod.ControllerManager,
		"scheduler": staticpod.Scheduler, "etcd": staticpod.Etcd,
	} {
		want := sortedFlags(plain, program)
		restated, found := planOrDiagnostics(t, flagsFor(key, strings.Join(want, " "))+more)
		if len(found) > 0 {
			t.Fatal(found)
		}
		if diff := cmp.Diff(want, sortedFlags(restated, program)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", program, diff)
		}
	}
}

func TestAFlagOfAnOverlayIsBlamedOnItsPatch(t *testing.T) {
	const overlay = `kind: Component
patches:
  - target: {kind: DaemonSet, name: kube-apiserver}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --v=2}
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: %s}
      - {op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: 50}
`
	for flag, says := range map[string]string{
		"--goaway-chance=1":      "0 to 0.02",
		"--secure-port=443":      "cannot be changed here",
		"--anonymous-auth=false": "cannot be set here",
		"--anonymous-auth=true":  "",
		"--goaway-chance=$(A)":   "",
	} {
		wantVerdict(t, oneNode+"overlays: [o]\n", 6, says, "o/kustomization.yaml", fmt.Sprintf(overlay, flag))
	}
}

func TestTLSAndLoggingOfTheKubeletAndKubeProxy(t *testing.T) {
	const (
		weakDefault = "machineDefaults: {kubelet: {tlsCipherSuites: [" + suite256 + "]}}\n"
		alpha       = "featureGates: {LoggingAlphaOptions: true}"
		split       = "logging: {options: {text: {splitStream: true}}}"
	)
	for _, row := range []struct {
		more string
		line int
		says string
	}{
		{"  kubelet:\n    tlsCipherSuites:\n    - " + suite128 + "\n    - AES128-SHA\n", 10, "not the name"},
		{"  kubelet:\n    extraArgs:\n    - --v=2\n    - --tls-cipher-suites=" + suite256 + "\n", 10, "HTTP/2"},
		{"  kubelet: {maxPods: 50}\n" + weakDefault, 8, "HTTP/2"},
		{"  kubelet: {tlsMinVersion: VersionTLS13}\n" + weakDefault, 0, ""},
		{"  kubelet: {extraArgs: [--tls-cipher-suites=" + suite128 + "]}\n" + weakDefault, 0, ""},
		{"  kubelet:\n    logging:\n      verbosity: 2\n      format: yaml\n", 10, "use text, or json"},
		{"  kubelet: {" + split + "}\n", 7, "LoggingAlphaOptions"},
		{"  kubelet: {" + split + ", " + alpha + "}\n", 0, ""},
		{"  kubelet: {logging: {format: json, flushFrequency: 0}}\n", 0, ""},
		{"network:\n  kubeProxySettings:\n    logging: {format: Json}\n", 9, "use text, or json"},
		{"network: {kubeProxySettings: {logging: {format: json, verbosity: 4}}}\n", 0, ""},
	} {
		wantVerdict(t, oneNode+row.more, row.line, row.says)
	}
}
