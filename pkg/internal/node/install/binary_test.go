package install_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// Where Flatcar and Fedora CoreOS keep the renderer.
var (
	flatcarBinary = "/opt/bin/render-" + buildinfo.Version
	fedoraBinary  = "/usr/local/bin/render-" + buildinfo.Version
)

func TestAnotherBuildIsReplacedAndItsUnitsRestart(t *testing.T) {
	own := setUnit(machine.Unit{Name: "own.service", Contents: "[Service]\nExecStart=-/opt/bin/render etcd list\n"})
	for file, want := range map[string]struct{ binary, restart string }{
		controlPlane: {flatcarBinary, "try-restart own.service render-bootstrap.service render-guard.service"},
		member:       {fedoraBinary, "try-restart render-backup.service render-guard.service"},
	} {
		m := config(t, file, own)
		n := runningNode(t, m)
		n.Put(want.binary, program("source-old", amd64))
		result := n.install(m)
		changes := except(n.TakeChanges(), installed.JournalFile)
		wantEqual(t, []string{activationPath, activationLink, want.binary}, changes)
		wantEqual(t, "-rwxr-xr-x "+program("source-new", amd64), n.Snapshot()[want.binary])
		wantEqual(t, 1, result.Written)
		wantEqual(t, true, result.Pending)
		steps := n.disruptions()
		wantEqual(t, want.restart, strings.Replace(steps[len(steps)-1], "bootkube.service ", "", 1))

		n.settle()
		n.install(m)
		wantEqual(t, nil, n.TakeChanges())
	}
}

func TestWhenTheNodesBinaryIsReplaced(t *testing.T) {
	plain := build("", amd64)
	otherVersion := build("source-new", amd64)
	otherVersion.Version += "-rc.1"
	mac := build("source-new", amd64)
	mac.Executable = func() ([]byte, error) { return []byte("\xcf\xfa\xed\xfe" + program("", amd64)[4:]), nil }
	old := program("source-old", amd64)

	for name, test := range map[string]struct {
		installer buildinfo.Build
		onNode    string
		replaced  bool
		says      string
	}{
		"a build with no stamp on the node": {build("source-new", amd64), program("", amd64), true, "replacing"},
		"by a build with no stamp":          {plain, old, true, "replacing"},
		"by itself, with no stamp":          {plain, program("", amd64), false, ""},
		"the same source, linked otherwise": {build("source-old", amd64), old + "symbols", false, ""},
		"by another version":                {otherVersion, old, false, ""},
		"by another architecture":           {build("source-new", arm64), old, false, "not for its OS and arch"},
		"by another OS":                     {mac, old, false, "not for its OS and arch"},
		"not yet extracted":                 {build("source-new", amd64), "", false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := config(t, member)
			n := runningNode(t, m)
			n.installer.Build = test.installer
			if test.onNode != "" {
				check(t, n.WriteFile(fedoraBinary, []byte(test.onNode), 0o755))
				n.TakeChanges()
			}
			wantEqual(t, test.replaced, n.install(m).Pending)
			wantEqual(t, test.replaced, len(n.TakeChanges()) > 0)
			wantEqual(t, test.says == "", n.log == "")
			wantIn(t, n.log, test.says)
		})
	}
}

func TestABinaryThatDoesNotRunIsReplaced(t *testing.T) {
	own := program("source-new", amd64)
	for text, mode := range map[string]fs.FileMode{own: 0o644, "": 0o755, "#!/bin/sh\n": 0o755} {
		m := config(t, member)
		n := runningNode(t, m)
		n.Put("/bin/sh", program("", amd64))
		check(t, n.WriteFile(fedoraBinary, []byte(text), mode))
		n.install(m)
		wantEqual(t, "-rwxr-xr-x "+own, n.Snapshot()[fedoraBinary])
	}
}

func TestAVersionMayHaveASuffix(t *testing.T) {
	const version = "9.8.7-dev"
	m := config(t, member)
	for i, u := range m.Units {
		m.Units[i].Contents = strings.ReplaceAll(u.Contents, "render-"+buildinfo.Version, "render-"+version)
	}
	n := runningNode(t, m)
	n.Put("/usr/local/bin/render-"+version, program("source-old", amd64))
	n.installer.Build.Version = "9.8.7"
	wantEqual(t, 0, n.install(m).Written)
	n.installer.Build.Version = version
	wantEqual(t, 1, n.install(m).Written)
}

func TestAnUnreadableProgramChangesNothing(t *testing.T) {
	n := newNode(t)
	n.Put(fedoraBinary, program("source-old", amd64))
	n.installer.Build.Executable = func() ([]byte, error) { return nil, errors.New("it is gone") }
	n.wantRefusal(config(t, member), environment, "it is gone")
}
