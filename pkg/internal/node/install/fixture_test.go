package install_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
	"github.com/renderer/renderer/pkg/internal/node/install"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

const (
	units          = machine.UnitDir + "/"
	activationPath = units + install.ActivationUnit
	activationLink = units + "multi-user.target.wants/" + install.ActivationUnit
	replaced       = "/var/lib/render/replaced"
	etcdPod        = paths.StaticPods + "/etcd.yaml"
)

// cluster is the config that the tests start from. Each gets its machines, and edits them as a new render would.
const cluster = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.34"
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10}]
etcd:
  os: fedora-coreos
  disk: /dev/sdb
  backup: {}
  nodes: [{name: e0, address: 192.0.2.5}]
pools:
  - name: flatcar
    nodes: [{name: w0, address: 192.0.2.20}]
  - name: ubuntu
    os: ubuntu
    nodes: [{name: u0, address: 192.0.2.30}]
`

// The files of its machines.
const (
	controlPlane = "m0.ign"
	member       = "e0.ign"
	worker       = "w0.ign"
	ubuntuWorker = "u0.yaml"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, config, out string) {
	t.Helper()
	var messages bytes.Buffer
	streams := cli.Streams{In: strings.NewReader(""), Out: &messages, Err: &messages}
	if status := cli.Run(t.Context(), []string{"--config", config, "--out", out}, streams); status != 0 {
		t.Fatalf("render: exit status %d:\n%s", status, &messages)
	}
}

func decode(t *testing.T, text []byte) *machine.Machine {
	t.Helper()
	m, err := machine.Decode(text)
	check(t, err)
	return m
}

var rendered struct {
	sync.Once
	files map[string][]byte
}

// config returns a machine of cluster, after the edits and with an inventory to match.
func config(t *testing.T, file string, edits ...edit) *machine.Machine {
	t.Helper()
	rendered.Do(func() {
		dir := t.TempDir()
		check(t, os.WriteFile(dir+"/cluster.yaml", []byte(cluster), 0o644))
		render(t, dir+"/cluster.yaml", dir+"/out")
		rendered.files = map[string][]byte{}
		for _, name := range []string{controlPlane, member, worker, ubuntuWorker} {
			text, err := os.ReadFile(filepath.Join(dir, "out/machines", name))
			check(t, err)
			rendered.files[name] = text
		}
	})
	m := decode(t, rendered.files[file])
	if len(edits) == 0 {
		return m
	}
	dropFile(paths.Inventory)(t, m)
	for _, apply := range edits {
		apply(t, m)
	}
	m.AddInventory()
	m.Sort()
	return m
}

type edit func(*testing.T, *machine.Machine)

func dropFile(name string) edit {
	return func(_ *testing.T, m *machine.Machine) {
		m.Files = slices.DeleteFunc(m.Files, func(f machine.File) bool { return f.Path == name })
	}
}

func setFile(name, text string) edit {
	return func(t *testing.T, m *machine.Machine) {
		dropFile(name)(t, m)
		m.Files = append(m.Files, machine.File{Path: name, Mode: 0o644, Data: []byte(text)})
	}
}

// editFile replaces a text that the file has to have.
func editFile(name, old, replacement string) edit {
	return func(t *testing.T, m *machine.Machine) {
		text := string(m.File(name))
		wantIn(t, text, old)
		setFile(name, strings.Replace(text, old, replacement, 1))(t, m)
	}
}

func touchFile(name string) edit { return editFile(name, "\n", "\n\n") }

func setUnit(u machine.Unit) edit {
	return func(_ *testing.T, m *machine.Machine) { *m.Unit(u.Name) = u }
}

func addDropin(unit, contents string) edit {
	return func(_ *testing.T, m *machine.Machine) {
		u := m.Unit(unit)
		u.Dropins = append(u.Dropins, machine.Dropin{Name: "90-test.conf", Contents: contents})
	}
}

func service(name string) edit {
	const contents = "[Service]\nExecStart=true\n[Install]\nWantedBy=multi-user.target\n"
	return setUnit(machine.Unit{Name: name, Contents: contents, Enabled: new(true)})
}

func mask(name string) edit { return setUnit(machine.Unit{Name: name, Masked: true}) }

func kubernetes(minor string) edit {
	return editFile(paths.IdentityFile, "kubernetes: 1.34.", "kubernetes: "+minor+".")
}

// node is a host, and the installer that a test runs on it.
type node struct {
	*hosttest.Fake
	installer install.Installer
	t         *testing.T
	log       string
}

func newNode(t *testing.T) *node {
	n := &node{Fake: hosttest.New(t), t: t}
	n.installer = install.Installer{
		Host:  n.Host,
		Build: build("source-new", amd64),
		ServerVersion: func(context.Context, host.Host, string, []byte) (string, error) {
			return "", errors.New("this test has no API server")
		},
		Log: func(format string, args ...any) { n.log += fmt.Sprintf(format+"\n", args...) },
	}
	return n
}

// runningNode returns a host on which a config is installed and has taken effect.
func runningNode(t *testing.T, m *machine.Machine) *node {
	n := newNode(t)
	n.install(m)
	n.settle()
	return n
}

// settle does what the activation unit's last step does, and forgets what has happened so far.
func (n *node) settle() {
	check(n.t, n.Remove(activationLink))
	n.TakeChanges()
	n.log = ""
}

func (n *node) install(m *machine.Machine) install.Result {
	n.t.Helper()
	result, err := n.installer.Install(n.t.Context(), m)
	check(n.t, err)
	return result
}

// preview also checks that the host is left untouched. It leaves out the node, whose addresses cmp cannot compare.
func (n *node) preview(m *machine.Machine) install.Preview {
	n.t.Helper()
	n.TakeChanges()
	preview, err := n.installer.Preview(n.t.Context(), m)
	check(n.t, err)
	wantEqual(n.t, nil, n.TakeChanges())
	wantEqual(n.t, true, preview.Node.Name != "")
	preview.Node = record.Identity{}
	return preview
}

func (n *node) journal() installed.Journal {
	n.t.Helper()
	journal, err := installed.ReadJournal(n.Host)
	check(n.t, err)
	return journal
}

func except(names []string, others ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(others, name) })
}

// The two kinds of refusal, which have different exit statuses.
const (
	badInput    = true
	environment = false
)

// wantRefusal also checks that the host is left untouched.
func (n *node) wantRefusal(m *machine.Machine, wantBadInput bool, message string) {
	n.t.Helper()
	n.TakeChanges()
	_, err := n.installer.Install(n.t.Context(), m)
	if err == nil {
		n.t.Fatalf("it is installed, and should be refused with %q", message)
	}
	wantIn(n.t, err.Error(), message)
	if _, isBadInput := diag.As(err); isBadInput != wantBadInput {
		n.t.Errorf("%v: counts as bad input: %v", err, isBadInput)
	}
	wantEqual(n.t, nil, n.TakeChanges())
}

// disruptions returns the steps of the activation unit that restart, stop or disable something.
func (n *node) disruptions() []string {
	var steps []string
	for line := range strings.Lines(n.Text(activationPath)) {
		if step, found := strings.CutPrefix(line, "ExecStart=-systemctl "); found {
			steps = append(steps, strings.Replace(strings.TrimSpace(step), " --no-block", "", 1))
		}
	}
	return steps
}

// The machine types of an ELF header.
const (
	amd64 = "\x3e\x00"
	arm64 = "\xb7\x00"
)

// program returns the start of a 64-bit Linux program, followed by a build's stamp.
func program(sourceID, machineType string) string {
	return "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 9) + "\x02\x00" + machineType +
		strings.Repeat("\x00", 44) + sourceID
}

func build(sourceID, machineType string) buildinfo.Build {
	return buildinfo.Build{
		Version:    buildinfo.Version,
		SourceID:   sourceID,
		Executable: func() ([]byte, error) { return []byte(program(sourceID, machineType)), nil },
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

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
