package status_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys/sshkeystest"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

var cluster = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.34"
api: {endpoint: api.example.com}
sshKeys: [` + sshkeystest.Key("a") + `]
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10}]
etcd:
  nodes: [{name: e0, address: 192.0.2.5}]
pools:
  - name: workers
    nodes: [{name: w0, address: 192.0.2.20}, {name: w1, address: 192.0.2.21}]
`

// The addresses of its machines.
const e0, m0, w0, w1 = "192.0.2.5", "192.0.2.10", "192.0.2.20", "192.0.2.21"

// Each config is rendered once, and all with the same secrets.
var (
	renderDir string
	rendered  = map[string]*apply.Assets{}
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "render-test")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	renderDir = dir
	m.Run()
}

// render returns the output of a config after some edits, each a text that it has and the one to put there.
func render(t *testing.T, config string, edits ...string) *apply.Assets {
	t.Helper()
	for i := 0; i < len(edits); i += 2 {
		wantIn(t, config, edits[i])
		config = strings.Replace(config, edits[i], edits[i+1], 1)
	}
	if rendered[config] != nil {
		return rendered[config]
	}
	file := filepath.Join(renderDir, "cluster.yaml")
	out := filepath.Join(renderDir, fmt.Sprint("out", len(rendered)))
	check(t, os.WriteFile(file, []byte(config), 0o600))
	args := []string{"--config", file, "--out", out, "--secrets", filepath.Join(renderDir, "secrets"), "--allow", "all"}
	if len(rendered) == 0 {
		args = append(args, "--new-secrets")
	}
	run(t, args...)
	rendered[config] = readAssets(t, out)
	return rendered[config]
}

func run(t *testing.T, args ...string) {
	t.Helper()
	var messages bytes.Buffer
	if status := cli.Run(t.Context(), args, cli.Streams{Out: &messages, Err: &messages}); status != 0 {
		t.Fatalf("render: exit status %d:\n%s", status, &messages)
	}
}

func readAssets(t *testing.T, dir string) *apply.Assets {
	files, err := outdir.Read(t.Context(), dir, func(string) {})
	check(t, err)
	assets, err := apply.NewAssets(dir, files)
	check(t, err)
	return assets
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
