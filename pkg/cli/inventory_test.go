package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/model/inventory"
)

func TestInventory(t *testing.T) {
	p := newProject(t, single+`etcd:
  nodes: [{name: e0, address: 192.0.2.5/24, os: fedora-coreos, interface: eth0, gateway: 192.0.2.1, dns: 192.0.2.1}]
pools:
  - {name: web, os: ubuntu, nodes: [{name: w0, arch: arm64}]}
  - {name: batch}
delivery: {url: "https://192.0.2.10:22623", firstMaster: true}
images: {mirror: registry.example.com}
`)
	p.render(0)
	text := p.read("out/inventory.json")
	var got inventory.Inventory
	p.check(json.Unmarshal([]byte(text), &got))
	var rows [][]string
	addRow := func(boot inventory.Boot, row ...string) {
		rows = append(rows, append(row, string(boot.OS), boot.Arch, boot.User, boot.Config, boot.Pointer))
		if !p.exists("out/"+boot.Config) || !p.exists("out/"+boot.Pointer) {
			t.Errorf("the output lacks a file of %+v", boot)
		}
	}
	for _, m := range got.Machines {
		addRow(m.Boot, m.Name, string(m.Role), m.Pool, m.Address)
	}
	for _, pool := range got.Pools {
		addRow(pool.Boot, pool.Name)
	}
	want := [][]string{
		{"m0", "control-plane", "", "192.0.2.10", "flatcar", "amd64", "core", "machines/m0.ign", ""},
		{"e0", "etcd", "", "192.0.2.5", "fedora-coreos", "amd64", "core", "machines/e0.ign", "pointers/e0.ign"},
		{"w0", "worker", "web", "", "ubuntu", "arm64", "ubuntu", "machines/w0.yaml", "pointers/w0.yaml"},
		{"batch", "flatcar", "amd64", "core", "machines/batch.ign", "pointers/batch.ign"},
		{"web", "ubuntu", "amd64", "ubuntu", "machines/web.yaml", "pointers/web.yaml"},
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Error(diff)
	}
	wantIn(t, text, `"addresses":[]`, "registry.example.com/library/renderer:"+buildinfo.Version)
	wantIn(t, p.read("out/SHA256SUMS"), " inventory.json\n")

	p.run(0, "", "--config", p.path("cluster.yaml"), "--out", p.path("review"), "--review")
	if diff := cmp.Diff(text, p.read("review/inventory.json")); diff != "" {
		t.Errorf("a review has another inventory:\n%s", diff)
	}

	p.write("out/inventory.json", "edited")
	wantIn(t, p.render(0), "out/inventory.json: warning: a change made by hand is undone")
}

func TestSomeoneElsesInventoryStays(t *testing.T) {
	p := newProject(t, single)
	p.write("out/inventory.json", "Ansible's")
	wantIn(t, p.render(2), "out/inventory.json: error: no render wrote this")
}
