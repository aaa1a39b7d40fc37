package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMachineSettingsLayer(t *testing.T) {
	p := newProject(t, single+`machineDefaults:
  labels: {a: default, b: default}
  taints: [all=yes:NoSchedule]
  files: [{path: /etc/motd, mode: 0600, contents: default}]
  kubelet: {maxPods: 50, evictionHard: {memory.available: 1Gi}}
pools:
  - name: workers
    labels: {b: no}
    kubelet: {evictionHard: {nodefs.available: 5%}, systemReserved: {cpu: 1}}
    containerd: {restrict_oom_score_adj: true, containerd: {snapshotter: native}}
    nodes:
      - name: w0
        taints: []
        files: [{path: /etc/motd, contents: own}]
        kubelet: {maxPods: 0, extraArgs: ['--provider-id=50% "$y"']}
      - {name: w1, files: []}
`)
	p.render(0)
	const kubelet = "/etc/kubernetes/kubelet.yaml"
	pool := p.machine("workers")
	wantIn(t, pool["kubelet.service"],
		"--node-labels=a=default", "--node-labels=b=no", "--node-labels=node.kubernetes.io/pool=workers")
	wantIn(t, pool[kubelet], "maxPods: 50", "memory.available: 1Gi", "nodefs.available: 5%", `cpu: "1"`, "key: all")
	wantIn(t, pool["/etc/containerd/config.toml"],
		"restrict_oom_score_adj = true", `snapshotter = "native"`, "SystemdCgroup = true")
	wantIn(t, p.machine("m0")[kubelet], "key: node-role.kubernetes.io/control-plane", "key: all")

	w0 := p.machine("w0")
	wantIn(t, w0[kubelet], "maxPods: 0")
	wantIn(t, w0["kubelet.service"], `"--provider-id=50%% \"$$y\""`, "--hostname-override=w0")
	if w0["/etc/motd"] != "own" || strings.Contains(w0[kubelet], "Taints") {
		t.Errorf("w0's motd is %q; its kubelet:\n%s", w0["/etc/motd"], w0[kubelet])
	}
	if _, kept := p.machine("w1")["/etc/motd"]; kept {
		t.Error("w1 has a motd")
	}
}

func TestControlPlaneNodesAreUntaintedWhenNothingElseRunsPods(t *testing.T) {
	for _, config := range []string{single, several + "  taints: []\n"} {
		p := newProject(t, config)
		p.render(0)
		if text := p.machine("m0")["/etc/kubernetes/kubelet.yaml"]; strings.Contains(text, "Taints") {
			t.Errorf("tainted:\n%s", text)
		}
	}
}

func TestWhatWouldNotBootIsRefused(t *testing.T) {
	for _, test := range []struct{ settings, want string }{
		{"files: [{path: /usr/local/bin/x, contents: x}]", "put programs in /opt/bin"},
		{"files: [{path: /etc/kubernetes, contents: x}]", "is a directory on this machine"},
		{"files: [{path: /etc/hostname/x, contents: x}]", "nothing can lie below it"},
		{"files: [{path: /etc/systemd/system/kubelet.service, contents: x}]", "change it under units"},
		{"files: [{path: /etc/kubernetes/pki/etcd/etcd-ca.crt, contents: x}]", "the renderer's own"},
		{"files: [{path: /etc/kubernetes/kubelet.yaml, contents: x}]", "put yours under kubelet"},
		{
			"files: [{path: /etc/a, contents: x}]\n  scheduler: {extraArgs: [--config=/etc/a]}",
			"put it in /etc/kubernetes/pki/kube-scheduler/",
		},
		{"files: [{path: /etc/motd}]", "contents: required"},
		{`units: [{name: a.service, enabled: true, contents: "[Service]"}]`, "no install section"},
		{`units: [{name: a.service, contents: "[Service"}]`, "invalid unit content"},
		{"kubelet: {extraArgs: [--provider-id=" + strings.Repeat("y", 3000) + "]}", "do not fit into a systemd unit"},
	} {
		wantIn(t, newProject(t, single+"  "+test.settings+"\n").render(2), "cluster.yaml:", test.want)
	}
}

// Whatever the version, IP families and counts: Ignition takes every config, and each
// server's certificate verifies under the name that its clients dial.
func TestRandomClustersAreConsistent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	type family struct{ address, pods, services, api string }
	v4 := family{"192.0.2.%d", "10.8.0.0/16", "10.9.0.64/26", "10.9.0.65"}
	v6 := family{"2001:db8::%d", "fd00:8::/56", "fd00:9::/112", "fd00:9::1"}
	for range 12 {
		families := [][]family{{v4}, {v6}, {v4, v6}, {v6, v4}}[random.IntN(4)]
		list := func(item func(family) string) string {
			var items []string
			for _, f := range families {
				items = append(items, fmt.Sprintf("%q", item(f)))
			}
			return "[" + strings.Join(items, ",") + "]"
		}
		version := fmt.Sprint("1.", 33+random.IntN(5))
		pods := list(func(f family) string { return f.pods })
		services := list(func(f family) string { return f.services })
		hosting := []string{"static", "self-hosted"}[random.IntN(2)]
		config := strings.Replace(head, "1.34", version, 1) + fmt.Sprintf(`api: {endpoint: Api.Example.com}
network: {podCIDR: %s, serviceCIDR: %s}
pools: [{name: pool}]
controlPlane:
  hosting: %s
  nodes:
`, pods, services, hosting)
		nodes := 1 + 2*random.IntN(2)
		for i := range nodes {
			addresses := list(func(f family) string { return fmt.Sprintf(f.address, i+1) })
			config += fmt.Sprintf("    - {name: m%d, address: %s}\n", i, addresses)
		}
		p := newProject(t, config)
		p.render(0)
		p.machine("pool")
		for i := range nodes {
			files := p.machine(fmt.Sprint("m", i))
			own := fmt.Sprintf(families[0].address, i+1)
			verify(t, files, "kube-apiserver/apiserver", "kubelet/ca.crt",
				"api.example.com", own, families[0].api, "kubernetes.default.svc.cluster.local")
			verify(t, files, "etcd/etcd-server", "kube-apiserver/etcd-ca.crt", "127.0.0.1", own)
			verify(t, files, "etcd/etcd-peer", "etcd/etcd-ca.crt", own)
		}
	}
}

func verify(t *testing.T, files map[string]string, server, ca string, names ...string) {
	t.Helper()
	const keys = "/etc/kubernetes/pki/"
	pair, err := tls.X509KeyPair([]byte(files[keys+server+".crt"]), []byte(files[keys+server+".key"]))
	if err != nil {
		t.Fatalf("%s: %v", server, err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(files[keys+ca]))
	for _, name := range names {
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); err != nil {
			t.Errorf("%s as %s: %v", server, name, err)
		}
	}
}

func TestOrderOfPoolsChangesNoFile(t *testing.T) {
	a := newProject(t, single+"pools: [{name: x}, {name: y}]\n")
	b := newProject(t, single+"pools: [{name: y}, {name: x}]\n")
	a.render(0, "--review")
	b.render(0, "--review")
	if names := changed(a.files("out"), b.files("out")); names != nil {
		t.Errorf("differ: %v", names)
	}
}
