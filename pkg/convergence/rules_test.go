package convergence

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/node/install"
	"github.com/renderer/renderer/pkg/internal/node/installed"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// checkFiles has the rules for files that hold at every moment, once a machine has booted.
func (n *node) checkFiles() {
	if n.processes == nil || n.w.t.Failed() {
		return
	}
	needed := map[string]string{} // why, by file
	for _, name := range n.kept {
		needed[name] = "both configs have it"
	}
	need := func(spec *corev1.PodSpec, where, pod string) {
		for _, name := range n.namedBy(spec) {
			needed[name] = "the pod " + pod + " in " + where + " names it"
		}
	}
	for _, dir := range []string{paths.StaticPods, paths.RenderedPods, paths.KnownGoodPods} {
		for name, pod := range n.podsIn(dir) {
			need(&pod.Spec, dir, name)
		}
	}
	for name, p := range n.processes {
		if p.pod.UID != "" {
			need(p.spec, "the API", name)
		}
	}
	for name, reason := range needed {
		if _, err := os.Lstat(n.file(name)); err != nil {
			n.w.t.Errorf("%s lacks %s, although %s", n.name, name, reason)
		}
	}
}

// protect notes the files that the present output keeps, and returns the UIDs of the objects that it keeps.
func (w *world) protect(fresh *kubetest.Server) map[string]string {
	for _, name := range w.machineNames() {
		n := w.nodes[name]
		if n == nil {
			continue
		}
		var kept []string
		for _, f := range w.machine(name).AllFiles() {
			if _, err := os.Lstat(n.file(f.Path)); err == nil {
				kept = append(kept, f.Path)
			}
		}
		w.locked(func() { n.kept = kept })
	}
	for name, n := range w.nodes {
		if !slices.Contains(w.machineNames(), name) {
			w.locked(func() { n.kept = nil })
		}
	}
	uids := map[string]string{}
	wanted := objectsOf(fresh)
	for name, o := range objectsOf(w.cluster) {
		if wanted[name] == nil {
			continue
		}
		// The edits that reach a Job change an immutable field, and the diff asks for --allow recreate.
		remade := o.GetKind() == "Job" && essence(o) != essence(wanted[name])
		if !remade {
			uids[name] = string(o.GetUID())
		}
	}
	return uids
}

func (w *world) checkKept(uids map[string]string) {
	live := objectsOf(w.cluster)
	for name, uid := range uids {
		if live[name] == nil || string(live[name].GetUID()) != uid {
			w.t.Errorf("%s was deleted, although both configs have it", name)
		}
	}
}

var madeByOthers = []string{"nodes", "pods", "controllerrevisions", "leases"}

// objectsOf returns, by path, the objects that an apply has made.
func objectsOf(cluster *kubetest.Server) map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for _, name := range cluster.Paths() {
		ofOthers := slices.Contains(madeByOthers, path.Base(path.Dir(name)))
		if !ofOthers && name != kube.SystemSecrets+"/render-applied" {
			objects[name] = &unstructured.Unstructured{Object: kubetest.Read[map[string]any](cluster, name)}
		}
	}
	return objects
}

// essence is an object without what depends on its past.
func essence(o *unstructured.Unstructured) string {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "deprecated.daemonset.template.generation")
	if o.GetName() == "known-good" || o.GetName() == "metrics-server-tls" { // the guards fill these
		delete(o.Object, "data")
	}
	text, _ := yaml.Marshal(o.Object) // it was JSON
	return string(text)
}

func essences(cluster *kubetest.Server) map[string]string {
	all := map[string]string{}
	for name, o := range objectsOf(cluster) {
		all[name] = essence(o)
	}
	return all
}

func (w *world) checkEqualsFresh(fresh *kubetest.Server) {
	w.wantSame("the objects", essences(fresh), essences(w.cluster))
	if got := slices.Sorted(maps.Keys(w.nodes)); !slices.Equal(got, w.machineNames()) {
		w.t.Fatalf("the machines are %v, want %v", got, w.machineNames())
	}
	for name, n := range w.nodes {
		w.wantSame("the files of "+name, w.setUp(name).files(), n.files())
		n.checkAtRest()
	}
}

func (w *world) wantSame(what string, want, got map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if _, exists := got[name]; !exists {
			w.t.Errorf("%s lack %s", what, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(got)) {
		if diff := cmp.Diff(want[name], got[name]); diff != "" {
			w.t.Errorf("%s differ from fresh ones at %s (-want +got):\n%s", what, name, diff)
		}
	}
}

// files returns the machine's files and links, without what a node learns as it runs.
func (n *node) files() map[string]string {
	files := n.Host.Snapshot()
	for name, text := range files {
		learnt := slices.ContainsFunc([]string{paths.State, "/proc", "/run"}, func(dir string) bool {
			return strings.HasPrefix(name, dir+"/")
		})
		mode, contents, _ := strings.Cut(text, " ")
		switch {
		case learnt || strings.HasPrefix(mode, "d") || name == path.Join(machine.UnitDir, install.ActivationUnit):
			delete(files, name)
		case isRenewed(name):
			files[name] = mode
			if cert, err := pki.ParseCert([]byte(contents)); err == nil {
				files[name] = fmt.Sprint(mode, cert.Subject, pki.Names(cert))
			}
		}
	}
	return files
}

// isRenewed is true of a certificate that a node issues for itself, and of its key.
func isRenewed(name string) bool {
	return strings.HasPrefix(name, paths.Keys) && pki.IsLeafName(strings.TrimSuffix(path.Base(name), path.Ext(name)))
}

// checkAtRest wants the node to run what a fresh one would, and to have nothing left to do.
func (n *node) checkAtRest() {
	t := n.w.t
	journal, err := installed.ReadJournal(n.Host.Host)
	check(t, err)
	if journal.Unfinished || len(journal.Retired)+len(journal.Restarts) > 0 {
		t.Errorf("%s has work left: %+v", n.name, journal)
	}
	if pending, _ := installed.RebootPending(n.Host.Host); len(pending) > 0 {
		t.Errorf("%s needs a reboot that the diff did not ask for: %v", n.name, pending)
	}
	if diff := cmp.Diff(n.podsIn(paths.RenderedPods), n.podsIn(paths.KnownGoodPods)); diff != "" {
		t.Errorf("the known-good pods of %s are not the rendered ones (-want +got):\n%s", n.name, diff)
	}
	isControlPlane := n.identity().Hosting != ""
	n.w.mutex.Lock()
	defer n.w.mutex.Unlock()
	if isControlPlane && !n.serves() {
		t.Errorf("the API does not answer on %s", n.name)
	}
	for name, p := range n.processes {
		for _, file := range n.namedBy(p.spec) {
			if !isRenewed(file) && n.Host.Text(file) != p.read[file] {
				t.Errorf("%s on %s goes on with the old contents of %s", name, n.name, file)
			}
		}
	}
}

// checkSecondRun renders again, installs on every machine and applies.
func (w *world) checkSecondRun() {
	w.note("the second run")
	before := w.output
	w.render(w.config)
	again, err := change.Between(before.Files, w.output.Files, false)
	check(w.t, err)
	if len(again.Steps) > 0 {
		w.t.Errorf("a second render asks for %+v", again.Steps)
	}
	for name, n := range w.nodes {
		k := newKiller(never)
		check(w.t, n.install(k.newRun(w.t.Context()), w.machine(name), "", nil))
		for changed := range k.changed {
			// It may be the machine's first install, and a receipt notes a certificate that was renewed since the last.
			if changed != paths.State && !strings.HasPrefix(changed, installed.Dir) {
				w.t.Errorf("a second install on %s changes %s", name, changed)
			}
		}
	}
	versions := func() map[string]string {
		all := map[string]string{}
		for name, o := range objectsOf(w.cluster) {
			all[name] = o.GetResourceVersion()
		}
		return all
	}
	earlier := versions()
	w.untilDone("a second apply", func(r *run) error { return w.apply(r, nil) })
	w.wantSame("after a second apply, the objects' versions", earlier, versions())
}
