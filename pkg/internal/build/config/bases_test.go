package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// wantOneError loads top.yaml.
func wantOneError(t *testing.T, want string) {
	t.Helper()
	_, err := loadFile(t, "top.yaml")
	found, isBadInput := diag.As(err)
	if !isBadInput || len(found) != 1 || !strings.Contains(err.Error(), want) {
		t.Errorf("want only %q, got:\n%v", want, err)
	}
}

func TestErrorsAcrossFiles(t *testing.T) {
	const top = "extends: b/base.yaml\n"
	for _, test := range []struct{ below, above, want string }{
		{base, "extends: [b/base.yaml, b/none.yaml]", "top.yaml:1:24: error: extends[1]: there is no file b/none.yaml"},
		{base + "extends: top.yaml", top, "b/base.yaml:8:10: error: extends[0]: there is no file b/top.yaml"},
		{base, "extends: b", "b is a directory; name the config in it"},
		{base, "extends: b/base.yaml/a", "there is no file b/base.yaml/a"},
		{base, "extends: https://example.com/a.yaml", "this is a URL, and nothing is fetched"},
		{base, "extends: ['']", "extends[0]: the path is empty"},
		{base, "extends: [~]", "extends[0]: this item is empty"},
		{base, "extends: {file: b/base.yaml}", "got keys and values, expected a single value"},
		{base, "extends: [b/base.yaml, b/base.yaml]", "b/base.yaml is already listed on line 1"},
		{base, "extends: top.yaml", "top.yaml:1:10: error: extends[0]: these files extend each other in a cycle: " +
			"top.yaml -> top.yaml"},
		{base + "extends: ../top.yaml", top, "in a cycle: b/base.yaml -> top.yaml -> b/base.yaml"},

		{"# nothing\n", top, "b/base.yaml:1:1: error: the config is empty"},
		{"\n- a\n", top, "b/base.yaml:2:1: error: expected keys and values"},
		{base + "\tmtu: 1\n", top, "b/base.yaml:8:1: error: this line is indented with a tab"},
		{base + "---\nname: b\n", top, "b/base.yaml:9:1: error: a second YAML document"},
		{base + "name: b\n", top + "name: c", "b/base.yaml:8:1: error: name: this key is already set on line 3;"},
		{edit("renderer/v1", "v2"), top + "apiVersion: renderer/v1", `b/base.yaml:1:13: error: apiVersion: got "v2"`},
		{edit("ClusterConfig", "Pod"), top + "kind: ClusterConfig", `b/base.yaml:2:7: error: kind: got "Pod"`},
		{base + "network: &a {mtu: 1400}", top + "metrics: *a", "top.yaml:2:10: error: not valid YAML: unknown anchor"},
		{base + "network: !a {mtu: 1400}", top + "network: {policy: true}",
			"b/base.yaml:8:10: error: network: this starts"},
		{base + "network:\n- mtu: 1400", top + "network: {policy: true}",
			"b/base.yaml:8:1: error: network: got a list"},
		{base + "platform: {libvirt: a}", top + "platform: {libvirt: {network: a}}",
			"b/base.yaml:8:21: error: platform."},
		{base + "network: {mut: 1}", top + "network: {policy: true}",
			"b/base.yaml:8:11: error: network.mut: unknown key"},
		{base + "etcd:\n  backup:\n", top, "b/base.yaml:9:3: error: etcd.backup: this would take no backups"},
		{base + "trustedCAs: {file: ca.crt}", top, "b/base.yaml:8:13: error: trustedCAs[0]: there is no file b/ca.crt"},

		{base, top + "netwokk: null", "top.yaml:2:1: error: netwokk: unknown key; did you mean network?"},
		{base, top + "name: null", "top.yaml:1:1: error: name: required"},
		{base, top + "network: {extends: a}", "it belongs under no other key"},
		{base + "pools: [{name: a}]", top + "pools:\n- name: a\n- name: a",
			"top.yaml:4:9: error: pools[1].name: a is also the name of pools[0] on line 3;"},
		{base, top + "pools: [{name: m0}]", "m0 is also the name of controlPlane.nodes[0] on line 7 of b/base.yaml;"},
		{base + "  files: [{path: /a}, {path: /a}]", top + "controlPlane: {files: {path: /a, contents: a}}",
			"b/base.yaml:8:23: error: controlPlane.files[1]: /a is already listed on line 2 of top.yaml"},
		{base + "pools: [{name: a}]", top + "pools: [{os: ubuntu}]", "top.yaml:2:9: error: pools[1].name: required"},
	} {
		repository{"b/base.yaml": test.below, "top.yaml": test.above}.enter(t)
		wantOneError(t, test.want)
	}
}

func TestEachErrorHasTheExcerptOfItsOwnFile(t *testing.T) {
	repository{
		"base.yaml": "\ufeff" + strings.ReplaceAll(base+"network:\n  mtu: big\n"+
			"images:\n  credentials: [{registry: /, username: a, password: hunter2}]\n", "\n", "\r\n"),
		"top.yaml": "extends: [base.yaml]\nnetwork:\n  policy: maybe\n",
	}.enter(t)
	_, err := loadFile(t, "top.yaml")
	const want = `base.yaml:9:8: error: network.mtu: got "big", expected a whole number
    9 |   mtu: big
      |        ^^^
base.yaml:11:28: error: images.credentials[0].registry: got "/", expected a registry's host and port alone, ` +
		`such as registry.example.com:5000
   11 |   credentials: [{registry: /, username: a, password: *********
      |                            ^
top.yaml:3:11: error: network.policy: got "maybe", expected true or false
    3 |   policy: maybe
      |           ^^^^^`
	if diff := cmp.Diff(want, fmt.Sprint(err)); diff != "" {
		t.Error(diff)
	}
}

// numbered returns top.yaml and n bases, of which the last is a whole config.
func numbered(n int, top string, each func(i int) string) repository {
	files := repository{"top.yaml": top, fmt.Sprint(n): base}
	for i := 1; i < n; i++ {
		files[fmt.Sprint(i)] = each(i)
	}
	return files
}

func extendsRange(from, to int) string {
	var names []string
	for i := from; i <= to; i++ {
		names = append(names, fmt.Sprint(i))
	}
	return "extends: [" + strings.Join(names, ", ") + "]\n"
}

func TestTheLimitsOnBases(t *testing.T) {
	next := func(i int) string { return extendsRange(i+1, i+1) }
	empty := func(int) string { return "{}" }
	// Read once for each way to it, the last of these would be read 32,768 times.
	allLater := func(i int) string { return extendsRange(i+1, maxBaseDepth) }
	for _, files := range []repository{
		numbered(maxBaseDepth, next(0), next),
		numbered(maxBaseDepth, allLater(0), allLater),
		numbered(maxBases, extendsRange(1, maxBases), empty),
	} {
		files["want.yaml"] = base
		files.enter(t)
		wantSame(t, "top.yaml", "want.yaml")
	}

	bomb := "machineDefaults:\n  containerd:\n    a0: &a0 [x, x]\n"
	for i := 1; i < 25; i++ {
		bomb += fmt.Sprintf("    a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	repeated := func(text string) repository {
		return numbered(3, extendsRange(1, 3), func(int) string { return text })
	}
	tooMany := numbered(maxBases+1, extendsRange(1, maxBases), empty)
	tooMany["1"] = extendsRange(maxBases+1, maxBases+1)
	for want, files := range map[string]repository{
		"16:1:11: error: extends[0]: this chain of bases is longer than the limit of 16": numbered(17, next(0), next),

		"there are 65 bases, and the limit is 64":     numbered(65, extendsRange(1, 65), empty),
		"more than the limit of 64 bases":             tooMany,
		"bases are larger than the limit of 4 MiB":    repeated("{} #" + strings.Repeat("x", MaxSize/2)),
		"more than the limit of 200000 keys and item": repeated("{} #" + strings.Repeat(",", maxItems/2)),
		"more than the limit of 500000 values":        repeated(bomb),
		"does an alias refer to itself?":              repeated("network: &a {<<: *a}"),
	} {
		files.enter(t)
		wantOneError(t, want)
	}
}

func TestABaseMeansTheSameThroughAnyLink(t *testing.T) {
	const motd = "  files: [{path: /a, contents: {file: PATH}}]\n"
	repository{
		"shared/common.yaml":       "network: {mtu: 1400}",
		"shared/motd":              "hello",
		"shared/base/cluster.yaml": base + strings.Replace(motd, "PATH", "../motd", 1) + "extends: ../common.yaml",
		"shared/prod/cluster.yaml": "extends: ../base/cluster.yaml",
		"by-file.yaml":             "extends: file.yaml",
		"by-dir.yaml":              "extends: dir/cluster.yaml",
		"twice.yaml":               "extends: [file.yaml, slow.yaml, dir/cluster.yaml]",
		"slow.yaml":                "network: {mtu: 1300}",
		"want.yaml":                base + strings.Replace(motd, "PATH", "shared/motd", 1) + "network: {mtu: 1400}",
		"want-slow.yaml":           "extends: [want.yaml, slow.yaml]",
	}.enter(t)
	succeed(t, os.Symlink("shared/base/cluster.yaml", "file.yaml"))
	succeed(t, os.Symlink("shared/base", "dir"))
	succeed(t, os.Symlink("shared/prod", "current"))
	wantSame(t, "by-file.yaml", "want.yaml")
	wantSame(t, "by-dir.yaml", "want.yaml")
	wantSame(t, "twice.yaml", "want-slow.yaml")
	want := meaning(t, "want.yaml")
	if diff := cmp.Diff(want, meaning(t, "current/cluster.yaml")); diff != "" {
		t.Error(diff)
	}

	current, err := filepath.Abs("current")
	succeed(t, err)
	t.Chdir(current) // $PWD has the link in it
	wantSame(t, "cluster.yaml", "../../want.yaml")
}

func TestBasesThatAreNoFiles(t *testing.T) {
	for want, create := range map[string]func() error{
		"there is no file b":               func() error { return os.Symlink("none", "b") },
		"b is a loop of symbolic links":    func() error { return os.Symlink("b", "b") },
		"in a cycle: top.yaml -> top.yaml": func() error { return os.Symlink("top.yaml", "b") },
		"b is not a regular file":          func() error { return syscall.Mkfifo("b", 0o600) },
	} {
		repository{"top.yaml": "extends: b"}.enter(t)
		succeed(t, create())
		wantOneError(t, want)
	}
}
