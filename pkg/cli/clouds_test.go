package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// wantAtALine renders a config, and wants a diagnostic that has a line of it. Only an error fails the render.
func wantAtALine(t *testing.T, config, severity, text string) {
	t.Helper()
	status := map[string]int{"warning": 0, "error": 2}[severity]
	messages := newProject(t, config+"\n").render(status, "--review")
	pattern := `cluster.yaml:\d+:\d+: ` + severity + `: .*` + regexp.QuoteMeta(text)
	if !regexp.MustCompile(pattern).MatchString(messages) {
		t.Errorf("there is no %s with %q in:\n%s", severity, text, messages)
	}
}

// reviewed returns a project whose config has been rendered with no warning.
func reviewed(t *testing.T, config string) project {
	t.Helper()
	p := newProject(t, config+"\n")
	p.render(0, "--review", "--strict")
	return p
}

func TestMaxSurge(t *testing.T) {
	const pool = onAWS + "pools: [{name: p, zones: [us-east-1a, us-east-1b], "
	unset := reviewed(t, pool+"replicas: 9}]").objects("MachineDeployment")[0]
	if got := field(unset, "spec.rollout"); got != "<nil>" {
		t.Errorf("with no maxSurge, the rollout is %s", got)
	}
	for written, want := range map[string]string{"25%": `"25%"`, "100 %": `"100%"`, "3": "3", `"010"`: "10"} {
		for _, o := range reviewed(t, pool+"replicas: 9, maxSurge: "+written+"}]").objects("MachineDeployment") {
			wantIn(t, string(must(o.MarshalJSON())),
				`"rollingUpdate":{"maxSurge":`+want+`,"maxUnavailable":0},"type":"RollingUpdate"`)
			if o.GetName() == unset.GetName() && field(o, "spec.template") != field(unset, "spec.template") {
				t.Errorf("a maxSurge of %s rolls the pool", written)
			}
		}
	}
	for _, bad := range []string{"0", "0%", "101%", "-1", "0.25", "all", "3000000000", "''"} {
		wantAtALine(t, pool+"maxSurge: "+bad+"}]", "error", "expected a share from 1% to 100%")
	}
	wantAtALine(t, single+"pools: [{name: p, maxSurge: 2}]", "error", "this is for a cloud")
	wantAtALine(t, onAWS+"pools: [{name: p, managedBy: external, maxSurge: 2}]", "warning", "nothing reads this")

	// The zones have 102 and 101 machines, and each adds 26. With the control-plane node that makes 256.
	reviewed(t, pool+"replicas: 203, maxSurge: 25%}]")
	wantAtALine(t, pool+"replicas: 204, maxSurge: 25%}]", "warning", "up to 257 nodes, and the pod range holds 256")
	reviewed(t, pool+"replicas: 255}]")
}

func TestEveryNodeOnAWSHasAProviderID(t *testing.T) {
	for _, name := range []string{"ip-10-0-1-10.ec2.internal", "ip-10-0-1-10.eu-west-1.compute.internal", "m0"} {
		p := newProject(t, strings.Replace(onAWS, "ip-10-0-1-10.ec2.internal", name, 1))
		p.render(0)
		wantIn(t, p.machine(name)["kubelet.service"], "--hostname-override="+name,
			"--provider-id=aws:///${COREOS_EC2_AVAILABILITY_ZONE}/${COREOS_EC2_INSTANCE_ID}")
	}
}

func TestWhichNodesAreNoBackendsOfALoadBalancer(t *testing.T) {
	const key = "node.kubernetes.io/exclude-from-external-load-balancers"
	const label = "--node-labels=" + key + "="
	const pools = "pools: [{name: p}]\n"
	aws := func(settings string) string {
		return strings.Replace(onAWS, "{nodes: [{name: ip-10-0-1-10.ec2.internal", "{"+settings+"nodes: [{name: m0", 1)
	}
	for _, test := range []struct{ config, node, want string }{
		{aws("") + pools, "m0", label},
		{aws("") + pools, "p", ""},
		{aws(""), "m0", ""},
		{aws("taints: [], ") + pools, "m0", ""},
		{aws("labels: {"+key+": 'false'}, ") + pools, "m0", label + "false"},
		{onAzure + pools, "m0", ""}, // its controller manager goes by the role label
		{single + pools, "m0", ""},
	} {
		p := newProject(t, test.config)
		p.render(0)
		got := regexp.MustCompile(label + `\w*`).FindString(p.machine(test.node)["kubelet.service"])
		if got != test.want {
			t.Errorf("%s has %q, want %q, in:\n%s", test.node, got, test.want, test.config)
		}
	}
}

func TestAzureCachesNoDiskOfFourTebibytes(t *testing.T) {
	for disk, want := range map[string]string{
		"{size: 4095Gi}":                   "ReadOnly",
		"{size: 4Ti}":                      "None",
		"{size: 32767Gi}":                  "None",
		"{size: 8Gi, type: PremiumV2_LRS}": "None",
	} {
		p := reviewed(t, onAzure+"    dataDisks: ["+disk+"]\npools: [{name: p, zones: 1}]")
		wantIn(t, field(p.objects("AzureMachineTemplate")[0], "spec.template.spec.dataDisks"), "cachingType:"+want)
	}
	reviewed(t, onAzure+"    dataDisks: [{size: 4Ti}]\npools: [{name: p}]") // unlike those types, it needs no zone
}

func TestARootDiskHoldsItsImage(t *testing.T) {
	const (
		aws     = onAWS + "pools: [{name: p, os: %s, aws: {rootVolume: {size: %dGi}}}]"
		azure   = onAzure + "pools: [{name: p, os: %s, azure: {rootVolume: {size: %dGi}}}]"
		libvirt = single + "platform: libvirt\nmachineDefaults: {os: %s, libvirt: {image: /a.qcow2, disk: %dGi}}"
	)
	for _, test := range []struct {
		config, system string
		least          int
		severity, text string
	}{
		{aws, "flatcar", 13, "warning", "image of flatcar needs 13Gi"},
		{aws, "fedora-coreos", 10, "warning", "image of fedora-coreos needs 10Gi"},
		{aws, "ubuntu", 8, "error", "from 8 to"},
		{azure, "flatcar", 31, "error", "from 31 to"},
		{azure, "ubuntu", 30, "error", "from 30 to"},
		{libvirt, "flatcar", 13, "warning", "image of flatcar needs 13Gi"},
		{libvirt, "fedora-coreos", 10, "error", "from 10 to"},
	} {
		reviewed(t, fmt.Sprintf(test.config, test.system, test.least))
		wantAtALine(t, fmt.Sprintf(test.config, test.system, test.least-1), test.severity, test.text)
	}
}

func TestAnAvailabilitySetHolds200Machines(t *testing.T) {
	const pool = onAzure + "pools: [{name: p, "
	for _, fits := range []string{
		"replicas: 199", "replicas: 160, maxSurge: 25%", "replicas: 201, zones: 1",
		"replicas: 201, azure: {spot: true}", "replicas: 201, managedBy: external",
	} {
		reviewed(t, pool+fits+"}]")
	}
	wantAtALine(t, pool+"replicas: 201}]", "error", "holds 200 machines, and it has at least 201")
	wantAtALine(t, pool+"autoscale: {min: 201, max: 202}}]", "error", "it has at least 201")
	wantAtALine(t, pool+"replicas: 200}]", "warning", "at its largest it has 201")
	wantAtALine(t, pool+"replicas: 161, maxSurge: 25%}]", "warning", "at its largest it has 202")
	wantAtALine(t, pool+"autoscale: {max: 220}}]", "warning", "at its largest it has 221")
}

func TestAzureSizesThatClusterAPIRefuses(t *testing.T) {
	const pool = onAzure + "pools: [{name: p, azure: {vmSize: Standard_%s}}]"
	for _, size := range []string{"A0", "A1_v2", "B1ms", "b1s", "DS1_v2", "DC1s_v3", "F1s", "B2ts_v2", "B2ats_v2"} {
		wantAtALine(t, fmt.Sprintf(pool, size), "error", "needs 2 vCPUs and 2Gi")
	}
	for _, size := range []string{"B2s", "B2ls_v2", "B12ms", "D11_v2", "DS11-1_v2", "D16s_v5", "F16s", "G1"} {
		reviewed(t, fmt.Sprintf(pool, size))
	}
}

func TestAzuresSecurityGroupMayBeInAnotherResourceGroup(t *testing.T) {
	with := func(keys ...string) string {
		return strings.Replace(onAzure, "vnet: demo", "vnet: demo\n    "+strings.Join(keys, "\n    "), 1)
	}
	settings := func(config string) string {
		return reviewed(t, config).read("out/manifests/kube-system_configmap_cloud-controller-manager.yaml")
	}
	wantIn(t, settings(with("securityGroup: nodes", "securityGroupResourceGroup: network")),
		`"securityGroupName": "nodes",`, `"securityGroupResourceGroup": "network",`)
	unset := settings(with("securityGroup: nodes", "vnetResourceGroup: network"))
	if strings.Contains(unset, "securityGroupResourceGroup") {
		t.Errorf("the group has moved with the network:\n%s", unset)
	}
	wantAtALine(t, with("securityGroupResourceGroup: network"), "warning", "until securityGroup is set")
	wantAtALine(t, with("securityGroup: a", `securityGroupResourceGroup: 'a"b'`), "error", "such as my-group")
}

func TestWhatTheAutoscalerKnowsOfAnEmptyPool(t *testing.T) {
	const pool = "pools: [{name: p, autoscale: {max: 1}, "
	const (
		common  = "kubernetes.io/arch=amd64,kubernetes.io/os=linux,node.kubernetes.io/instance-type="
		region  = ",node.kubernetes.io/pool=p,topology.kubernetes.io/region="
		inAWS   = common + "m6i.large" + region + "us-east-1,topology.kubernetes.io/zone=us-east-1a"
		inAzure = common + "Standard_D2s_v5" + region + "westeurope"
	)
	for _, test := range []struct{ config, labels, disk string }{
		{onAWS + pool + "zones: us-east-1a}]", inAWS, "36Gi"},
		{onAWS + pool + "zones: us-east-1a, os: ubuntu, aws: {rootVolume: {size: 102Gi}}}]", inAWS, "85Gi"},
		{onAzure + pool + "}]", inAzure, "48Gi"},
		{onAzure + pool + "zones: 2}]", inAzure + ",topology.kubernetes.io/zone=westeurope-2", "48Gi"},
	} {
		annotations := reviewed(t, test.config).objects("MachineDeployment")[0].GetAnnotations()
		for key, want := range map[string]string{"labels": test.labels, "ephemeral-disk": test.disk} {
			if got := annotations["capacity.cluster-autoscaler.kubernetes.io/"+key]; got != want {
				t.Errorf("%s: got %q, want %q", key, got, want)
			}
		}
	}
}

const withDomains = single + "platform: libvirt\nmachineDefaults: {libvirt: {image: /a.qcow2}}\n"

func TestADomainBootsFromItsPointer(t *testing.T) {
	for delivery, want := range map[string][]string{
		"":                                       {"machines/m0.ign", "machines/p-0.ign"},
		"delivery: {url: 'https://config.test'}": {"pointers/m0.ign", "pointers/p-0.ign"},

		"delivery: {url: 'https://config.test', firstMaster: true}": {"machines/m0.ign", "pointers/p-0.ign"},
	} {
		p := newProject(t, withDomains+"pools: [{name: p}]\n"+delivery)
		p.render(0)
		for i, domain := range []string{"m0.xml", "p-0.xml"} {
			wantIn(t, p.read("out/pools/"+domain), `file="/var/lib/libvirt/images/demo/`+want[i]+`"`)
			wantIn(t, p.read("out/"+want[i]), `"ignition"`)
		}
	}
}

func TestABigConfigInFirmwareGetsAWarning(t *testing.T) {
	big := incompressible(400 << 10) // base64 adds a third
	config := withDomains + "pools: [{name: p, files: [{path: /etc/a, contents: " + big + "}]}]\n"
	wantAtALine(t, config, "warning", "the config of p has about")
	reviewed(t, config+"delivery: {url: 'https://config.test'}")
}

func TestAnARMDomainEnrollsNoKeys(t *testing.T) {
	p := reviewed(t, withDomains+"pools: [{name: p, arch: arm64}]")
	wantIn(t, p.read("out/pools/p-0.xml"), `<os firmware="efi">`, `<feature enabled="no" name="enrolled-keys"/>`)
}

func TestANewBootFileAsksNoDomainToRestart(t *testing.T) {
	const config = withDomains + "pools: [{name: p}]\n"
	p := newProject(t, config)
	p.render(0)
	for cpus, want := range map[string]string{"2": "install", "4": "reboot"} {
		edited := strings.Replace(config, "{name: p}", "{name: p, libvirt: {cpus: "+cpus+"}}", 1)
		p.write("cluster.yaml", edited+"delivery: {url: 'https://config.test'}")
		if got := p.plan(1); got.Effect != want {
			t.Errorf("the effect is %s, want %s:\n%+v", got.Effect, want, got)
		}
	}
}
