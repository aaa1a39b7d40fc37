package convergence

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// world is a running cluster, and its operator.
type world struct {
	t       *testing.T
	dir     string
	config  config
	output  *apply.Assets
	cluster *kubetest.Server
	clock   *coarseClock
	kills   kills
	// hasty is true if the operator tries the apply before the steps that come ahead of it.
	hasty bool

	// mutex guards the rest, and each node's processes. Only the test's own goroutine changes the map of nodes.
	mutex sync.Mutex
	nodes map[string]*node
	// lastChange is when anything last happened to a host, a process or an object.
	lastChange time.Time
	story      []string
}

// unnamed is the pool of which one machine has booted the pool's own config.
const unnamed = "workers"

func newWorld(t *testing.T, c config) *world {
	w := &world{t: t, dir: t.TempDir(), clock: newCoarseClock(), nodes: map[string]*node{}}
	t.Cleanup(w.end)
	w.note("a cluster of %+v", c)
	w.render(c)
	w.cluster = w.freshCluster()
	for _, name := range w.machineNames() {
		w.create(name)
	}
	go func() {
		for w.clock.Sleep(t.Context(), 0) == nil {
			w.runKubelets()
		}
	}()
	w.settle()
	return w
}

func (w *world) end() {
	for _, n := range w.nodes {
		n.stopGuard()
	}
	if !w.t.Failed() {
		return
	}
	w.t.Logf("what happened:\n%s", strings.Join(w.story, "\n"))
	for _, n := range w.nodes {
		w.t.Logf("the guard of %s:\n%s", n.name, n.Logged())
	}
}

func (w *world) note(format string, args ...any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.story = append(w.story, time.Now().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (w *world) locked(work func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	work()
}

func (w *world) render(c config) {
	cluster, addons := c.inputs()
	file := filepath.Join(w.dir, "cluster.yaml")
	out := filepath.Join(w.dir, "out")
	check(w.t, os.WriteFile(file, []byte(cluster), 0o600))
	check(w.t, os.WriteFile(filepath.Join(w.dir, "addons.yaml"), []byte(addons), 0o600))
	var messages bytes.Buffer
	streams := cli.Streams{Out: &messages, Err: &messages}
	if cli.Run(w.t.Context(), []string{"--config", file, "--out", out}, streams) != 0 {
		w.t.Fatalf("%s\n%s", cluster, &messages)
	}
	files, err := outdir.Read(w.t.Context(), out, func(string) {})
	check(w.t, err)
	w.output, err = apply.NewAssets(out, files)
	check(w.t, err)
	w.config = c
}

func (w *world) machineNames() []string {
	names := []string{unnamed}
	for _, node := range w.output.Record.Nodes() {
		names = append(names, node.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (w *world) machine(name string) *machine.Machine {
	m, err := machine.In(w.output.Files, name)
	check(w.t, err)
	return m
}

// freshCluster does to a new API what `render start` does. It has Cluster API if the output needs that.
func (w *world) freshCluster() *kubetest.Server {
	cluster := kubetest.New(w.t)
	cluster.SetVersion("v" + w.output.Record.Kubernetes)
	cluster.RunControllers(true)
	for _, o := range w.output.Objects[asset.Pools] {
		if kind := o.GroupVersionKind(); strings.HasSuffix(kind.Group, "cluster.x-k8s.io") {
			crd := definition(kind.Group, kind.Version, kind.Kind, "x-kubernetes-preserve-unknown-fields: true")
			cluster.SetYAML(strings.TrimPrefix(crd, "\n---\n"))
		}
	}
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	applier := apply.Applier{API: cluster.Client(), Assets: w.output, Clock: w.clock, Log: func(string, ...any) {}}
	check(w.t, applier.Begin(ctx))
	check(w.t, applier.ApplyDirs(ctx, asset.Manifests, asset.Addons, asset.Pools))
	check(w.t, applier.Finish(ctx, false))
	return cluster
}

// change renders a new config, follows the diff's advice, and checks the rules.
func (w *world) change(c config, k kills) {
	w.note("the edit: %s", strings.Join(c.since(w.config), ", "))
	before := w.output.Files
	w.render(c)
	plan, err := change.Between(before, w.output.Files, false)
	check(w.t, err)
	fresh := w.freshCluster()
	kept := w.protect(fresh)

	w.setKills(k)
	if w.hasty {
		w.applyTooEarly(plan.Steps)
	}
	w.follow(plan.Steps)
	w.settle()
	w.checkKept(kept)
	w.checkEqualsFresh(fresh)
	if w.t.Failed() {
		w.t.FailNow()
	}
	w.setKills(never)
	w.checkSecondRun()
}

func (w *world) setKills(k kills) {
	w.kills = k
	for _, n := range w.nodes {
		n.guardKiller.arm(k)
	}
}

// applyTooEarly may be refused, and otherwise has to keep the rules.
func (w *world) applyTooEarly(steps []change.Step) {
	i := slices.IndexFunc(steps, func(s change.Step) bool { return s.Task == change.ApplyObjects })
	if i <= 0 {
		return
	}
	w.untilDone("the early apply", func(r *run) error {
		err := w.apply(r, steps[i].Permits)
		if _, refused := diag.As(err); refused {
			w.note("the early apply is refused: %v", err)
			return nil
		}
		return err
	})
}

func (w *world) follow(steps []change.Step) {
	for _, step := range steps {
		w.note("the step: %+v", step)
		if step.Task == change.ApplyObjects {
			w.untilDone("the apply", func(r *run) error { return w.apply(r, step.Permits) })
		}
		for _, name := range step.Machines {
			w.followOn(name, step)
		}
	}
}

func (w *world) followOn(name string, step change.Step) {
	n := w.nodes[name]
	if n == nil && step.Task != change.CreateMachines {
		w.t.Fatalf("there is no machine %s to %s", name, step.Task)
	}
	switch step.Task {
	case change.InstallMachines, change.RefreshMachines, change.InstallEtcd, change.InstallControlPlane:
		_, only, _ := strings.Cut(string(step.Task), "--only ")
		m := w.machine(name)
		w.untilDone("the install on "+name, func(r *run) error { return n.install(r, m, only, step.Permits) })
	case change.RebootMachines:
		n.reboot()
	case change.CreateMachines:
		w.create(name)
	case change.ReplaceMachines:
		w.retire(n)
		w.create(name)
	case change.RetireMachines:
		w.retire(n)
	default:
		w.t.Fatalf("this test cannot follow the step %q", step.Task)
	}
}

// untilDone runs a command again each time that it is killed. Now and then the guards get a turn in between.
func (w *world) untilDone(what string, command func(*run) error) {
	k := newKiller(w.kills)
	for count := 0; ; count++ {
		ctx, cancel := context.WithTimeout(w.t.Context(), 10*time.Minute)
		r := k.newRun(ctx)
		err := command(r)
		cancel()
		w.runKubelets()
		if !r.killed() {
			if err != nil {
				w.t.Fatalf("%s: %v", what, err)
			}
			return
		}
		w.note("%s is killed", what)
		if count%3 == 0 {
			check(w.t, w.clock.Sleep(w.t.Context(), 0))
		}
	}
}

func (w *world) apply(r *run, allow change.Permits) error {
	api := w.client(r, func() bool { return slices.ContainsFunc(slices.Collect(maps.Values(w.nodes)), (*node).serves) })
	applier := apply.Applier{API: api, Assets: w.output, Clock: w.clock, Log: func(string, ...any) {}}
	return applier.Run(r.ctx, apply.Options{Allow: allow, Print: func(string) {}})
}

// client reaches the API for one process, whenever answers is true.
func (w *world) client(r *run, answers func() bool) *kube.Client {
	client, err := kube.FromTransport(transport(func(request *http.Request) (*http.Response, error) {
		var up bool
		w.locked(func() { up = answers() })
		if !up {
			return nil, syscall.ECONNREFUSED
		}
		if !writes(request) {
			return w.cluster.RoundTrip(request)
		}
		if err := r.beforeWrite("the API"); err != nil {
			return nil, err
		}
		before := w.revision()
		response, err := w.cluster.RoundTrip(request)
		if w.revision() == before {
			return response, err
		}
		r.killer.noteChanged(request.URL.Path)
		w.locked(w.noteChange)
		if strings.Contains(request.URL.Path, "/daemonsets/") {
			w.runKubelets()
		}
		return response, err
	})).Connect("https://cluster.invalid")
	if err != nil {
		w.t.Error(err)
	}
	return client
}

// revision changes whenever any object does.
func (w *world) revision() string {
	return kubetest.Read[metav1.PartialObjectMetadataList](w.cluster, "/api/v1/limitranges").ResourceVersion
}

func (w *world) noteChange() { w.lastChange = time.Now() }

// quietFor is longer than a guard waits before anything that it does to a healthy node.
const quietFor = 30 * time.Second

// settle waits until nothing happens any more.
func (w *world) settle() {
	began := time.Now()
	w.locked(func() { w.lastChange = began })
	for quiet := false; !quiet; {
		if time.Since(began) > 15*time.Minute {
			w.t.Fatal("the cluster does not come to rest")
		}
		check(w.t, w.clock.Sleep(w.t.Context(), 0))
		w.locked(func() { quiet = time.Since(w.lastChange) > quietFor })
	}
}
