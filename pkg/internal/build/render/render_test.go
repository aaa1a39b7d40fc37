package render

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

const head = `apiVersion: renderer/v1
kind: ClusterConfig
name: test
kubernetes: KUBERNETES
images:
  renderer: registry.test/renderer:1
  credentials: [{registry: registry.test, username: a, password: hunter2}]
proxy: {https: "http://proxy.test:3128"}
controlPlane:
  nodes: [{name: c1, address: 10.0.0.1}]
`

// renderConfig returns the output for a config, with sample keys. The config may name the file token.txt.
func renderConfig(t *testing.T, rest string) asset.Set {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files := config.Files{Dir: t.TempDir(), OpenSecrets: true}
	check(os.WriteFile(filepath.Join(files.Dir, "token.txt"), []byte("swordfish"), 0o600))
	text := strings.Replace(head, "KUBERNETES", release.All()[0].String(), 1) + rest
	cfg, err := config.Load("cluster.yaml", []byte(text), files)
	check(err)
	inputs, err := OpenInputs(cfg, files)
	check(err)
	c := cluster.New(cfg)
	plan, err := NewPlan(c, inputs)
	check(err)
	output, err := plan.Files(secrets.Sample(plan.Leaves(), c.KeyAlgorithm))
	check(err)
	return output
}

func TestNodeConfigListsItsSecretParts(t *testing.T) {
	output := renderConfig(t, `pools:
  - name: workers
    os: fedora-coreos
    interface: eth0
    gateway: 10.0.0.254
    dns: 10.0.0.253
    nodes: [{name: w1, address: 10.0.0.2/24}]
    files:
      - {path: /etc/containerd/config.toml, mode: "0644"}
      - {path: /etc/from-secret-file, mode: "0644", contents: {secretFile: token.txt}}
      - {path: /etc/owner-only, mode: "0400", contents: a}
      - {path: /etc/pem, contents: "-----BEGIN PRIVATE KEY-----"}
      - {path: /etc/public, contents: a}
      - {path: /etc/tls.key, contents: a}
    units:
      - {name: a.service, dropins: [{name: key.conf, contents: "[Service]\nEnvironment=K=AGE-SECRET-KEY-1"}]}
`)
	want := []string{
		paths.ContainerdConfig,
		paths.Environment,
		paths.Keys + "/kubelet/join-kubeconfig",
		paths.RegistryCredentials + "/config.json",
		"/etc/from-secret-file",
		"/etc/owner-only",
		"/etc/pem",
		"/etc/systemd/system/a.service.d/key.conf",
		"/etc/tls.key",
		"/var/lib/kubelet/config.json",
	}
	slices.Sort(want)
	if got := output["machines/w1.ign"].SecretParts; !slices.Equal(got, want) {
		t.Errorf("the worker's secret parts are\n%q, want\n%q", got, want)
	}

	first, err := machine.In(output, "c1")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range first.Files {
		listed := slices.Contains(output["machines/c1.ign"].SecretParts, f.Path)
		if ownerOnly := f.Mode == 0o600; listed != ownerOnly {
			t.Errorf("%s has mode %04o, and secret is %t", f.Path, f.Mode, listed)
		}
	}
}

func TestWorkerGetsTheSameConfigWhetherItOrItsPoolHasTheSettings(t *testing.T) {
	const given = `kubelet: {maxPods: 9}, containerd: {enable_cdi: true}, taints: ["a=b:PreferNoSchedule"]`
	inherited := renderConfig(t, "pools: [{name: workers, "+given+", nodes: [{name: w1, address: 10.0.0.2}]}]")
	own := renderConfig(t, "pools: [{name: workers, nodes: [{name: w1, address: 10.0.0.2, "+given+"}]}]")
	if !bytes.Equal(inherited["machines/w1.ign"].Data, own["machines/w1.ign"].Data) {
		t.Error("the two configs of w1 differ")
	}
	w1, err := machine.In(own, "w1")
	if err != nil {
		t.Fatal(err)
	}
	if got := w1.File(paths.KubeletConfig); !bytes.Contains(got, []byte("maxPods: 9")) {
		t.Errorf("the kubelet's config lacks the node's own setting:\n%s", got)
	}
}
