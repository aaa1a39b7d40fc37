package install_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// unpack lays one directory of an archive in golden/frozen onto a host, with its modes and links.
func unpack(t *testing.T, archive, dir string, onto *hosttest.Fake) {
	file, err := os.Open("../../../../golden/frozen/" + archive)
	check(t, err)
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			onto.TakeChanges()
			return
		}
		check(t, err)
		name, inDir := strings.CutPrefix(header.Name, dir+"/")
		if !inDir {
			continue
		}
		name = path.Join("/", name)
		mode := header.FileInfo().Mode().Perm()
		switch header.Typeflag {
		case tar.TypeDir:
			check(t, onto.MkdirAll(name, mode))
		case tar.TypeSymlink:
			check(t, onto.WriteEntry(name, host.Link(header.Linkname)))
		default:
			data, err := io.ReadAll(entries)
			check(t, err)
			check(t, onto.WriteFile(name, data, mode))
		}
	}
}

func TestTakesOverANodeOfTheFirstRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Soon after the archives were made, so that their certificates never expire under the test.
		time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)))
		site := hosttest.New(t)
		unpack(t, "0.1.0-throwaway-keys.tar.gz", "site", site)
		load := func(file string) *machine.Machine { return decode(t, []byte(site.Text("/assets/machines/"+file))) }
		original := map[string]*machine.Machine{}
		for _, file := range []string{"master-1.ign", "etcd-1.ign", "arm.yaml"} {
			original[file] = load(file)
		}

		// Today's render of the site has no registry credentials, so the nodes drop a file that replaced their own.
		lines := slices.DeleteFunc(strings.SplitAfter(site.Text("/cluster.yaml"), "\n"), func(line string) bool {
			return strings.Contains(line, "credentials:") || strings.Contains(line, "registry-password.txt")
		})
		site.Put("/cluster.yaml", strings.Join(lines, ""))
		render(t, site.Root+"/cluster.yaml", site.Root+"/assets")

		for file, m := range original {
			n := newNode(t)
			unpack(t, "0.1.0-nodes-throwaway-keys.tar.gz", strings.TrimSuffix(file, path.Ext(file)), n.Fake)
			wantEqual(t, true, n.install(m).Pending)
			wantEqual(t, []string{}, except(n.TakeChanges(),
				paths.State, installed.Dir, installed.JournalFile, paths.Receipt, replaced))
			wantIn(t, n.Snapshot()[replaced], "drwx------")
			wantNothingLost(t, n, load(file))
		}
	})
}

// wantNothingLost installs today's config on a node whose activation by 0.1.0 is still pending.
func wantNothingLost(t *testing.T, n *node, m *machine.Machine) {
	const credentials = "/var/lib/kubelet/config.json"
	before := n.Snapshot()
	owed := n.disruptions()
	n.install(m)
	after := n.Snapshot()

	wantEqual(t, `-rw-r----- {"auths": {"own.example.com": {}}}`+"\n", after[credentials])
	wantEqual(t, false, n.Exists(replaced+credentials))
	wantIn(t, n.Text(replaced+paths.ContainerdConfig), "# The host's own.")
	wantIn(t, n.Text(paths.ContainerdConfig), `root = "/data/containerd"`)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		isKey := slices.Contains([]string{".crt", ".key", ".pub"}, path.Ext(name))
		mustStay := isKey || name == replaced+paths.ContainerdConfig || strings.Contains(name, ".wants/")
		if mustStay && after[name] != before[name] {
			t.Errorf("%s has changed", name)
		}
	}
	for _, f := range m.AllFiles() {
		if f.Path != paths.Hostname && !n.Exists(f.Path) {
			t.Errorf("%s is missing", f.Path)
		}
	}
	for _, step := range owed {
		verb, names, _ := strings.Cut(step, " ")
		for name := range strings.FieldsSeq(names) {
			stillThere := func(now string) bool { return strings.HasPrefix(now, verb) && strings.Contains(now, name) }
			if !slices.ContainsFunc(n.disruptions(), stillThere) {
				t.Errorf("the activation has lost %s %s", verb, name)
			}
		}
	}
	wantEqual(t, 0, n.install(m).Written)
}
