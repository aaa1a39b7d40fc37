package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// repository is files by their paths.
type repository map[string]string

// enter writes the files to a new directory, and makes that the working one.
func (files repository) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		succeed(t, os.MkdirAll(filepath.Dir(name), 0o755))
		succeed(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadFile(t *testing.T, name string) (*Config, error) {
	t.Helper()
	text, err := os.ReadFile(name)
	succeed(t, err)
	return Load(name, text, Files{Dir: filepath.Dir(name), OpenSecrets: true})
}

// meaning returns the canonical form of a config, and the contents of the files that it names.
func meaning(t *testing.T, name string) map[string]string {
	t.Helper()
	c, err := loadFile(t, name)
	succeed(t, err)
	text, err := c.Canonical()
	succeed(t, err)
	all := map[string]string{"cluster.yaml": string(text)}
	for path, data := range c.Carried() {
		all[path] = string(data)
	}
	return all
}

// wantSame checks that a config, and what Flatten makes of it, mean what another does.
func wantSame(t *testing.T, name, other string) {
	t.Helper()
	want := meaning(t, other)
	if diff := cmp.Diff(want, meaning(t, name)); diff != "" {
		t.Fatalf("-%s +%s:\n%s", other, name, diff)
	}
	c, err := loadFile(t, name)
	succeed(t, err)
	flat, err := c.Flatten(filepath.Dir(name))
	succeed(t, err)
	flatName := filepath.Join(filepath.Dir(name), "flat.yaml")
	succeed(t, os.WriteFile(flatName, flat.Text, 0o644))
	if diff := cmp.Diff(want, meaning(t, flatName)); diff != "" || strings.Contains(string(flat.Text), "extends") {
		t.Fatalf("-%s +flattened:\n%s\n%s", other, diff, flat.Text)
	}
}

func TestHowAConfigIsLaidOverItsBase(t *testing.T) {
	const (
		image   = "\nmachineDefaults: {libvirt: {image: /a.qcow2}}"
		libvirt = "platform: {libvirt: {network: a, directory: /d}}" + image
		general = "machineDefaults: {labels: {all: x}, kubelet: {maxPods: 50}}\n"
	)
	for name, test := range map[string]struct{ below, above, want string }{
		"mappings merge by key": {
			"network: {mtu: 1400, policy: true}",
			"network: {mtu: 1300, clusterDomain: a.test}",
			"network: {mtu: 1300, policy: true, clusterDomain: a.test}"},
		"false and 0 override": {
			"metrics: {server: true}\npki: {adminGeneration: 2}",
			"metrics: {server: false}\npki: {adminGeneration: 0}",
			""},
		"pools merge by name, and their nodes are replaced": {
			"pools: [{name: a, arch: arm64, nodes: [{name: a1, os: ubuntu}, {name: a2}]}, {name: b}]",
			"pools: [{name: c}, {name: a, nodes: [{name: a1}]}]",
			"pools: [{name: a, arch: arm64, nodes: [{name: a1}]}, {name: b}, {name: c}]"},
		"one value stands for a list": {
			"pools: {name: a, files: {path: /a, contents: a}}",
			"pools: {name: a, files: {path: /b, contents: b}}",
			"pools: [{name: a, files: [{path: /a, contents: a}, {path: /b, contents: b}]}]"},
		"other lists are replaced, also those that machine settings add to": {
			"machineDefaults: {taints: [a:NoSchedule], kernel: {modules: [a]}, disks: [{mount: /a, device: /dev/a}]}",
			"machineDefaults: {taints: b:NoSchedule, kernel: {modules: [b]}, disks: [{mount: /b, device: /dev/b}]}",
			"machineDefaults: {taints: b:NoSchedule, kernel: {modules: [b]}, disks: [{mount: /b, device: /dev/b}]}"},
		"a value from a file is replaced whole": {
			"machineDefaults: {files: [{path: /a, mode: '0755', contents: {file: none}}]}",
			"machineDefaults: {files: [{path: /a, contents: {secretFile: a.txt}}]}",
			"machineDefaults: {files: [{path: /a, mode: '0755', contents: {secretFile: a.txt}}]}"},
		"settings merge at every depth, and only the config's own lists by key": {
			"machineDefaults: {containerd: {a: {b: 1, c: '2', d: x}, files: [{path: a}]}}",
			"machineDefaults: {containerd: {a: {b: 3, d: {e: true}}, files: [{path: b}]}}",
			"machineDefaults: {containerd: {a: {b: 3, c: '2', d: {e: true}}, files: [{path: b}]}}"},
		"text stays as it was written": {
			"machineDefaults: {labels: {a: no, b: 1.40, c: null, d: , e: 0x10}}",
			"machineDefaults: {labels: {f: 'null', g: 1.0}}",
			"machineDefaults: {labels: {a: 'no', b: '1.40', c: 'null', d: '', e: '0x10', f: 'null', g: '1.0'}}"},
		"an empty list or mapping overrides": {
			general + "pools: [{name: a, labels: {a: b}, files: [{path: /a}]}]\netcd: {backup: {keep: 2}}",
			"pools: [{name: a, labels: {}, files: []}]\netcd: {backup: {}}",
			general + "pools: [{name: a, labels: {}, files: []}]\netcd: {backup: {}}"},
		"a key with nothing after it inherits": {
			"network: {mtu: 1400}\npools: [{name: a}]",
			"network:\n  # mtu: 1300\npools:\nmetrics:",
			"network: {mtu: 1400}\npools: [{name: a}]"},
		"a label with nothing after it is empty": {
			"machineDefaults: {labels: {a: b}}",
			"machineDefaults: {labels: {a: }}",
			"machineDefaults: {labels: {a: ''}}"},
		"null takes a value back": {
			"network: {mtu: 1400, policy: true}\netcd: {backup: {}}\npools: [{name: a, labels: {a: b, c: d}}]",
			"network: {mtu: null}\netcd: {backup: ~}\npools: [{name: a, labels: {a: null}}]",
			"network: {policy: true}\npools: [{name: a, labels: {c: d}}]"},
		"taking back a pool's last key does not clear machineDefaults": {
			general + "pools: [{name: a, labels: {a: b}, kubelet: {maxPods: 9}, bond: {mode: 802.3ad}}]",
			"pools: [{name: a, labels: {a: null}, kubelet: {maxPods: null}, bond: {mode: null}}]",
			general + "pools: [{name: a}]"},
		"taking back the last key of backup leaves backups on": {
			"etcd: {backup: {keep: 2}}",
			"etcd: {backup: {keep: null}}",
			"etcd: {backup: {}}"},
		"aliases and merge keys belong to their own file": {
			"pools: [&a {name: a, labels: &l {x: '1'}}, {<<: *a, name: b}, {name: c, labels: *l}]",
			"pools: [{name: a, labels: &l {z: '2'}}, {name: d, labels: {<<: *l}}]",
			"pools: [{name: a, labels: {x: '1', z: '2'}}, {name: b, labels: {x: '1'}}, " +
				"{name: c, labels: {x: '1'}}, {name: d, labels: {z: '2'}}]"},
		"one platform merges, in any letter case": {
			libvirt, "platform: {LibVirt: {network: b}}", "platform: {libvirt: {network: b, directory: /d}}" + image},
		"a platform's name keeps its keys": {libvirt, "platform: libvirt", libvirt},
		"a platform's name gets keys": {
			"platform: libvirt" + image, "platform: {libvirt: {network: a, directory: /d}}", libvirt},
		"a platform stays without its keys": {
			libvirt, "platform: {libvirt: {network: null, directory: null}}", "platform: libvirt" + image},
		"another platform replaces it": {libvirt, "platform: metal\nmachineDefaults: {libvirt: null}", ""},
		"another platform replaces it, with keys": {
			"platform: {aws: {region: us-east-1}}", libvirt, libvirt},
		"a platform may be taken back by name": {
			"platform: {aws: {region: us-east-1}}",
			"platform: {aws: null, libvirt: }" + image,
			"platform: libvirt" + image},
	} {
		t.Run(name, func(t *testing.T) {
			repository{
				"base.yaml": base + test.below,
				"top.yaml":  "extends: base.yaml\n" + test.above,
				"want.yaml": base + test.want,
				"a.txt":     "a",
			}.enter(t)
			wantSame(t, "top.yaml", "want.yaml")
		})
	}
}

func TestLaterBasesWinAndASharedOneCountsOnce(t *testing.T) {
	repository{
		"common.yaml": base + "machineDefaults: {labels: {a: common, b: common, c: common, d: common}}",
		"left.yaml":   "extends: common.yaml\nmachineDefaults: {labels: {a: left, b: left, d: null}}",
		"right.yaml":  "extends: ./x/../common.yaml\nmachineDefaults: {labels: {b: right, d: null}}",
		"x/none.yaml": "{}",
		"top.yaml":    "extends: [left.yaml, x/none.yaml, right.yaml, common.yaml]",
		"want.yaml":   base + "machineDefaults: {labels: {a: left, b: right, c: common}}",
	}.enter(t)
	wantSame(t, "top.yaml", "want.yaml")
	c, err := loadFile(t, "top.yaml")
	succeed(t, err)
	if warnings := c.Source.Diagnostics(); len(warnings) > 0 {
		t.Errorf("a base may take back what is not there:\n%v", warnings)
	}
}

func TestNoBasesAtAll(t *testing.T) {
	for _, extends := range []string{"extends: []", "extends:", "extends: null"} {
		repository{"top.yaml": base + extends, "want.yaml": base}.enter(t)
		wantSame(t, "top.yaml", "want.yaml")
	}
}

func TestANullThatTakesNothingBackGetsAWarning(t *testing.T) {
	repository{
		"base.yaml": base + "pools: [{name: a}, {name: b, labels: {stage: x}}]",
		"top.yaml":  "extends: base.yaml\npools: [{name: b, labels: {stgae: null}}]",
	}.enter(t)
	c, err := loadFile(t, "top.yaml")
	succeed(t, err)
	const want = "top.yaml:2:35: warning: pools[0].labels.stgae: null takes back what the bases set"
	if got := c.Source.Diagnostics(); len(got) != 1 || !strings.HasPrefix(got.Error(), want) {
		t.Errorf("got %v", got)
	}
	if diff := cmp.Diff(map[string]string{"stage": "x"}, c.Pools[1].Labels); diff != "" {
		t.Error(diff)
	}
}

func TestOnePathInTwoFilesNamesTwoFiles(t *testing.T) {
	const files = "machineDefaults: {files: [{path: /a, contents: {file: A}}, {path: /b, contents: {file: B}}]}"
	repository{
		"base/cluster.yaml": base + "machineDefaults: {files: [{path: /a, contents: {file: motd}}]}",
		"base/motd":         "of the base",
		"prod/cluster.yaml": "extends: ../base/cluster.yaml\n" +
			"machineDefaults: {files: [{path: /a, mode: null}, {path: /b, contents: {file: motd}}]}",
		"prod/motd": "of prod",
		"want.yaml": base + strings.NewReplacer("A", "base/motd", "B", "prod/motd").Replace(files),
	}.enter(t)
	wantSame(t, "prod/cluster.yaml", "want.yaml")
}

func TestFillingWhatABaseHasClearedGetsAWarning(t *testing.T) {
	repository{
		"base.yaml": base + "machineDefaults: {labels: {a: b}}\npools: [{name: a, labels: {}}, {name: b}]",
		"top.yaml":  "extends: base.yaml\npools: [{name: a, labels: {c: d}}, {name: b, labels: {c: d}}]",
	}.enter(t)
	c, err := loadFile(t, "top.yaml")
	succeed(t, err)
	const want = "warning: pools[0].labels: a base has this empty"
	if got := c.Source.Diagnostics(); len(got) != 1 || !strings.Contains(got.Error(), want) {
		t.Errorf("got %v", got)
	}
}
