package install_test

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
)

// wantSafeToInterrupt fails each change of an installation in turn, on a host that prepare sets up.
// A rerun has to end exactly where an undisturbed run does, and that includes the activation unit.
func wantSafeToInterrupt(t *testing.T, m *machine.Machine, prepare func(*node)) {
	undisturbed := newNode(t)
	prepare(undisturbed)
	undisturbed.TakeChanges()
	undisturbed.install(m)
	changes := undisturbed.TakeChanges()
	want := undisturbed.Snapshot()
	if len(changes) < 3 {
		t.Fatalf("there is nothing to interrupt in %v", changes)
	}

	for i, name := range changes {
		t.Run(fmt.Sprint(i+1, name), func(t *testing.T) {
			t.Parallel()
			n := newNode(t)
			prepare(n)
			n.TakeChanges()
			n.FailChange(i + 1)
			if _, err := n.installer.Install(t.Context(), m); !errors.Is(err, hosttest.ErrDisk) {
				t.Fatalf("the failure is reported as %v", err)
			}
			wantEqual(t, i, len(n.TakeChanges())) // it goes no further, as after a kill
			n.wantNoFileMissing(m)
			// A real kill may also leave the file that was about to be renamed.
			if dir := path.Dir(name); n.Exists(dir) && !isDir(want[name]) && want[name] != "" {
				n.Put(dir+"/.render-12345", "a key")
			}
			wantEqual(t, true, n.install(m).Pending)
			wantEqual(t, want, n.Snapshot())
		})
	}
}

func isDir(snapshot string) bool { return strings.HasPrefix(snapshot, "d") }

// wantNoFileMissing looks at each pod on the host, for the files of a config and those that the tests add.
func (n *node) wantNoFileMissing(m *machine.Machine) {
	n.t.Helper()
	pods := controlplane.Pods{Host: n.Host}
	specs, err := pods.Specs()
	check(n.t, err)
	for _, spec := range specs {
		for _, name := range pods.NamedFiles(&spec) {
			isFile := m.File(name) != nil || strings.HasPrefix(name, appDir+"/")
			if isFile && !n.Exists(name) {
				n.t.Errorf("%s names %s, which is missing", spec.Containers[0].Name, name)
			}
		}
	}
}

func TestAFirstInstallationIsSafeToInterrupt(t *testing.T) {
	for _, file := range []string{member, ubuntuWorker} {
		t.Run(file, func(t *testing.T) {
			wantSafeToInterrupt(t, config(t, file, mask("noisy.service")), func(n *node) {
				n.Put(paths.ContainerdConfig, "root = '/data'\n")
			})
		})
	}
}

func TestAChangeIsSafeToInterrupt(t *testing.T) {
	before := config(t, worker,
		setFile("/etc/motd", "ours"), setFile("/etc/sysctl.d/a.conf", "a=1"),
		service("old.service"), addDropin("old.service", dropin), service("overridden.service"),
		addDropin("sshd.service", dropin), mask("unmasked.service"), service("masked.service"))
	after := config(t, worker,
		setFile("/etc/hosts", "ours"), touchFile(paths.KubeletConfig), service("new.service"), mask("masked.service"))
	for name, pending := range map[string]bool{"on a running node": false, "before the last took effect": true} {
		t.Run(name, func(t *testing.T) {
			wantSafeToInterrupt(t, after, func(n *node) {
				for _, own := range []string{"/etc/motd", "/etc/hosts", units + "overridden.service"} {
					n.Put(own, "# The host's own.\n")
				}
				n.install(before)
				if !pending {
					n.settle()
				}
			})
		})
	}
}

func TestReplacingTheBinaryIsSafeToInterrupt(t *testing.T) {
	before := config(t, member)
	// The new unit's link comes after the binary, so one run fails with the binary already replaced.
	wantSafeToInterrupt(t, config(t, member, service("new.service")), func(n *node) {
		n.install(before)
		n.settle()
		n.Put(fedoraBinary, program("source-old", amd64))
	})
}

func TestChangingWhatAPodNamesIsSafeToInterrupt(t *testing.T) {
	for file, pod := range map[string]string{worker: appPod, controlPlane: paths.RenderedPods + "/app.yaml"} {
		t.Run(file, func(t *testing.T) {
			before := config(t, file, podNaming(pod, "a", "main"), appFile("a", ""), appFile("main", appDir+"/x"),
				appFile("x", ""), podNaming(paths.StaticPods+"/gone.yaml", "b"), appFile("b", ""))
			after := config(t, file, podNaming(pod, "z", "main"), appFile("z", ""), appFile("main", appDir+"/y"),
				appFile("y", ""))
			wantSafeToInterrupt(t, after, func(n *node) {
				n.Put(appDir+"/a", "the host's own")
				n.Put(appDir+"/z", "the host's own")
				n.install(before)
				n.settle()
			})
		})
	}
}

func TestAnotherConfigUndoesAnInstallationThatWasCutShort(t *testing.T) {
	before := config(t, worker)
	abandoned := config(t, worker, setFile("/etc/motd", "ours"), setFile("/etc/new", "ours"),
		service("new.service"), mask("own.service"))
	for i := 1; ; i++ {
		n := newNode(t)
		n.Put("/etc/motd", "the host's own")
		n.Put(units+"own.service", dropin)
		n.install(before)
		n.settle()
		want := n.lasting()
		n.FailChange(i)
		if _, err := n.installer.Install(t.Context(), abandoned); err == nil {
			wantEqual(t, true, i > 10)
			return
		}
		n.install(before)
		wantEqual(t, want, n.lasting())
	}
}
