package install_test

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

const (
	wants   = units + "multi-user.target.wants/"
	ownUnit = "[Service]\nExecStart=own\n[Install]\nWantedBy=multi-user.target\n"
)

// lasting is the host's snapshot without its directories and the activation, which outlast the config they were for.
func (n *node) lasting() map[string]string {
	all := n.Snapshot()
	maps.DeleteFunc(all, func(name, entry string) bool {
		return isDir(entry) || name == activationPath || name == activationLink
	})
	return all
}

func enabled(name string, state bool) edit { return setUnit(machine.Unit{Name: name, Enabled: &state}) }

func TestWhateverTheHostHadComesBack(t *testing.T) {
	// Only root can give a file away.
	owner := &durable.Owner{UID: os.Getuid(), GID: os.Getgid()}
	if owner.UID == 0 {
		owner = &durable.Owner{UID: 1234, GID: 5678}
	}
	file := func(mode fs.FileMode, text string) host.Entry {
		return host.Entry{Mode: mode, Owner: owner, Data: []byte(text)}
	}
	const vendorUnit = "/usr/lib/systemd/system/own.service"
	const key = paths.Keys + "/own/a.key"
	type own = map[string]host.Entry
	for name, test := range map[string]struct {
		own   own
		edits []edit
		// stops is what the last activation does to the unit.
		stops []string
	}{
		"a file":         {own: own{"/etc/a": file(0o666|fs.ModeSetuid, "own")}, edits: []edit{setFile("/etc/a", "")}},
		"the same file":  {own: own{"/etc/a": file(0o644, "same")}, edits: []edit{setFile("/etc/a", "same")}},
		"among the keys": {own: own{key: file(0o600, "own")}, edits: []edit{setFile(key, "")}},
		"a link": {
			own:   own{"/etc/a": host.Link("../srv/a"), "/srv/a": file(0o600, "secret")},
			edits: []edit{setFile("/etc/a", "")},
		},
		"a link to nowhere": {own: own{"/etc/a": host.Link("/nowhere")}, edits: []edit{setFile("/etc/a", "")}},
		"a file under two names": {
			own:   own{"/opt/a": host.Link("/srv"), "/srv/b": file(0o600, "own")},
			edits: []edit{setFile("/opt/a/b", "same"), setFile("/srv/b", "same")},
		},
		"a file that becomes a directory": {edits: []edit{setFile("/etc/a", ""), setFile("/etc/a/b", "")}},
		"a masked unit": {
			own:   own{units + "own.service": file(0o600, ownUnit)},
			edits: []edit{mask("own.service")},
		},
		"a unit that is replaced and then masked": {
			own:   own{units + "own.service": file(0o600, ownUnit)},
			edits: []edit{service("own.service"), mask("own.service")},
		},
		"the host's mask": {
			own:   own{units + "own.service": host.Link("/dev/null")},
			edits: []edit{mask("own.service")},
		},
		"an enabled unit that is replaced": {
			own:   own{vendorUnit: file(0o644, ownUnit), wants + "own.service": host.Link(vendorUnit)},
			edits: []edit{service("own.service")},
			stops: []string{"try-restart own.service"},
		},
		"a disabled unit that is replaced": {
			own:   own{units + "own.service": file(0o644, ownUnit)},
			edits: []edit{service("own.service")},
			stops: []string{"stop own.service"},
		},
		"a unit that is disabled": {
			own:   own{vendorUnit: file(0o644, ownUnit), wants + "own.service": host.Link(vendorUnit)},
			edits: []edit{enabled("own.service", false), enabled("own.service", true)},
		},
		"a unit that is enabled": {
			own:   own{vendorUnit: file(0o644, ownUnit)},
			edits: []edit{enabled("own.service", true), enabled("own.service", false), enabled("own.service", true)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plain := config(t, worker)
			n := runningNode(t, plain)
			before := own{}
			for name, entry := range test.own {
				check(t, n.WriteEntry(name, entry))
				before[name], _ = n.ReadEntry(name)
			}
			want := n.lasting()
			for _, change := range test.edits {
				m := config(t, worker, change)
				n.install(m)
				n.settle()
				wantEqual(t, false, n.preview(m).Changes())
			}
			if len(test.own) > 0 && name != "a unit that is enabled" {
				wantIn(t, n.Snapshot()[replaced], "drwx------")
			}

			n.install(plain)
			got := n.lasting()
			wantEqual(t, want, got)
			for name, entry := range before {
				now, err := n.ReadEntry(name)
				check(t, err)
				wantEqual(t, entry.Owner, now.Owner)
			}
			wantEqual(t, test.stops, n.disruptions())
		})
	}
}

func TestEnablingAUnitOfTheOSIsAChange(t *testing.T) {
	const vendorUnit = "/usr/lib/systemd/system/own@.service"
	n := runningNode(t, config(t, worker))
	n.Put(vendorUnit, ownUnit)
	wantEqual(t, true, n.install(config(t, worker, enabled("own@a.service", true))).Pending)
	wantEqual(t, true, n.LinksTo(wants+"own@a.service", vendorUnit))
	n.settle()
	wantEqual(t, true, n.install(config(t, worker, enabled("own@a.service", false))).Pending)
	wantEqual(t, false, n.Exists(wants+"own@a.service"))
}

func TestAStaleCopyNeverComesBack(t *testing.T) {
	n := runningNode(t, config(t, worker))
	n.Put(replaced+"/etc/edited", "as 0.1.0 found it")
	n.Put(replaced+"/etc/deleted", "as 0.1.0 found it")
	n.Put("/etc/edited", "edited since")
	n.install(config(t, worker, setFile("/etc/edited", "ours"), setFile("/etc/deleted", "ours")))
	n.install(config(t, worker))
	wantEqual(t, "edited since", n.Text("/etc/edited"))
	wantEqual(t, false, n.Exists("/etc/deleted"))
	wantEqual(t, false, n.Exists(replaced+"/etc"))
}

func TestANodeWithNoJournalKnowsItsOwnFilesAndLinks(t *testing.T) {
	with := config(t, worker, setFile("/etc/motd", "ours"), service("a.service"))
	for name, lost := range map[string][]string{
		"set up by its first boot": {installed.JournalFile},
		"cut short under 0.1.0":    {installed.JournalFile, paths.Inventory, wants + "a.service"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.Put("/etc/motd", "the host's own")
			n.install(with)
			for _, file := range lost {
				check(t, n.Remove(file))
			}
			n.install(with)
			n.install(config(t, worker))
			wantEqual(t, "the host's own", n.Text("/etc/motd"))
			for name := range n.Snapshot() {
				if strings.HasSuffix(name, "/a.service") {
					t.Errorf("%s is still there", name)
				}
			}
		})
	}
}

func TestRefusesToReplaceWhatCannotComeBack(t *testing.T) {
	n := newNode(t)
	n.Put("/etc/dir/own", "")
	n.Put("/etc/file", "")
	n.wantRefusal(config(t, worker, setFile("/etc/dir", "")), environment, "/etc/dir is neither a file nor a link")
	n.wantRefusal(config(t, worker, setFile("/etc/file/a", "")), environment, "in the way of the config")
	n.install(config(t, worker, setFile("/etc/file", "ours")))
	n.wantRefusal(config(t, worker, setFile("/etc/file/a", "")), environment, "makes a directory of /etc/file")
}
