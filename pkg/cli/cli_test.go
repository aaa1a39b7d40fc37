package cli_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestVersionListsTheMinors(t *testing.T) {
	out, _ := newProject(t, "").run(0, "", "version")
	wantIn(t, out, "render ", "kubernetes 1.33 (1.33.", "kubernetes 1.37 (1.37.")
	if short, _ := newProject(t, "").run(0, "", "--version"); short != strings.SplitAfter(out, "\n")[0] {
		t.Errorf("--version prints %q", short)
	}
}

func TestMistakesInTheCommandLine(t *testing.T) {
	p := newProject(t, single)
	config := p.path("cluster.yaml")
	out := p.path("out")
	for want, args := range map[string][]string{
		`"config", "out" not set`:   nil,
		"unknown flag: --output":    {"--config", config, "--output", out},
		"validate":                  {"validat"},
		"expected bash, zsh":        {"completion", "tcsh"},
		"allow: [even-etcd]":        {"--config", config, "--out", out, "--allow", "even-etcd"},
		"the path is empty":         {"--config", config, "--out", out, "--secrets", ""},
		"[review secrets]":          {"--config", config, "--out", out, "--review", "--secrets", out},
		"there is no such file":     {"--config", p.path("none.yaml"), "--out", out},
		"this is a directory":       {"validate", "--config", p.dir},
		"but a file is in the way":  {"--config", "-", "--out", config},
		"which a render fills":      {"--config", config, "--out", out, "--secrets", out + "/tls", "--new-secrets"},
		"lies in this one; keep th": {"--config", config, "--out", out, "--secrets", out, "--new-secrets"},
	} {
		stdout, messages := p.run(2, single, args...)
		wantIn(t, messages, want)
		if stdout != "" || p.exists("out") {
			t.Errorf("%v printed %q or created the output directory", args, stdout)
		}
	}
}

func TestAllErrorsComeAtOnceInLineOrder(t *testing.T) {
	p := newProject(t, single+"pools: [{name: Big, os: windows}]\nnetwork:\n  serviceCIDR: 10.2.8.0/24\n  mut: 1400\n")
	want := `cluster.yaml:8:16: error: pools[0].name: "Big" is not a valid name: ` +
		`use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end
    8 | pools: [{name: Big, os: windows}]
      |                ^^^
cluster.yaml:8:25: error: pools[0].os: got "windows", expected one of: flatcar, fedora-coreos, ubuntu
    8 | pools: [{name: Big, os: windows}]
      |                         ^^^^^^^
cluster.yaml:10:16: error: network.serviceCIDR: 10.2.8.0/24 overlaps network.podCIDR 10.2.0.0/16 (the default)
   10 |   serviceCIDR: 10.2.8.0/24
      |                ^^^^^^^^^^^
cluster.yaml:11:3: error: network.mut: unknown key; did you mean mtu?
   11 |   mut:
      |   ^^^
`
	if diff := cmp.Diff(want, p.render(2)); diff != "" || p.exists("out") {
		t.Errorf("out exists: %t; messages:\n%s", p.exists("out"), diff)
	}
}

func TestValidateReadsStandardInputAndWritesNothing(t *testing.T) {
	p := newProject(t, "")
	t.Chdir(p.dir)
	p.run(0, several, "validate", "--config", "-")
	_, messages := p.run(2, single+"overlays: [gone]\n", "validate", "--config", "-")
	wantIn(t, messages, "<stdin>:8:12: error: overlays[0]: gone does not exist")
	if files := p.files("."); len(files) != 1 {
		t.Errorf("validate wrote files: %v", files)
	}
}

func TestWarningsDoNotFail(t *testing.T) {
	p := newProject(t, single+`  files: [{path: /etc/flatcar/update.conf, contents: x}]
  units: [{name: a.timer, contents: "[Install]"}]
`)
	wantIn(t, p.render(0),
		"warning: controlPlane.files[0].path: this replaces a built-in file",
		"warning: controlPlane.units[0]: a.timer has an [Install] section")

	p = newProject(t, single+"network: {provider: none}\n")
	wantIn(t, p.render(0), "cluster.yaml:8:21: warning: network.provider: no node becomes Ready")
}
