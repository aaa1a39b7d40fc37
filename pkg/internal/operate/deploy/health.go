package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

const (
	// steadyFor is how long a unit that has just started has to run. One with a bad setting is active for a moment too.
	steadyFor = 5 * time.Second
	// memberSteadyFor is the same for the kubelet of a member of etcd. A kubelet of a new version may give static pods
	// new UIDs, and then restarts etcd some seconds after its own start.
	memberSteadyFor = 15 * time.Second
	// crashLimit is how often a unit may fail, while it is watched, before it is given up on.
	crashLimit = 4
	// packagesUnit has no such limit. It fails for as long as a new Ubuntu host's own updates hold apt's lock.
	packagesUnit = "render-packages.service"
)

// watch is what has been seen of one machine since its change. Health is more than one good look: a kubelet that
// crashes is active now and then, and its Node stays Ready for most of a minute.
type watch struct {
	*run
	machine *survey.Machine
	// firstRestarts has each unit's count of restarts at the first look.
	firstRestarts map[string]int
	// running says since when each unit has been seen in its present invocation.
	running map[string]invocation
	// heartbeat is the Node's lease when the kubelet's present invocation was first seen.
	heartbeat *heartbeat
	// log has the last lines of the unit or the program that the last error is about.
	log []string
}

type invocation struct {
	id    string
	since time.Time
}

type heartbeat struct {
	invocation string
	renewed    time.Time
}

// awaitHealth waits until a machine works as its mark asks. It leaves the machine freshly inspected.
func (r *run) awaitHealth(ctx context.Context, m *survey.Machine) error {
	return r.watchUntil(ctx, m, "it to be healthy", (*watch).check)
}

// awaitKubelet is as much of awaitHealth as can hold while the API is down.
func (r *run) awaitKubelet(ctx context.Context, m *survey.Machine) error {
	return r.watchUntil(ctx, m, "its kubelet", (*watch).checkKubelet)
}

func (r *run) watchUntil(
	ctx context.Context, m *survey.Machine, what string, check func(*watch, context.Context) error,
) error {
	w := &watch{run: r, machine: m, firstRestarts: map[string]int{}, running: map[string]invocation{}}
	err := r.poll(ctx, r.logFor(m), what, func(ctx context.Context) error { return check(w, ctx) })
	if err == nil {
		return r.Surveyor.Inspect(ctx, m)
	}
	if len(w.log) > 0 {
		return fmt.Errorf("%w\n    %s", err, strings.Join(w.log, "\n    "))
	}
	return err
}

func (w *watch) check(ctx context.Context) error {
	report, err := w.Surveyor.Look(ctx, w.machine)
	if err != nil {
		return err
	}
	mark := agentapi.Mark{NeedsReady: w.Surveyor.Assets.Record.PodNetwork}
	if left := report.Mark(); left != nil {
		mark = *left
	}
	w.log = nil
	if report.InstallPending() {
		w.log = report.Units["render-install.service"].Log
		return errors.New("its install has not taken effect yet")
	}
	if err := w.checkUnits(report, mark); err != nil {
		return err
	}
	if err := w.checkPrograms(report, mark); err != nil {
		return err
	}
	if !w.machine.HasNode() {
		return nil
	}
	w.log = report.Units[kubeletUnit].Log
	return w.checkNode(ctx, report, mark)
}

func (w *watch) checkKubelet(ctx context.Context) error {
	report, err := w.Surveyor.Look(ctx, w.machine)
	if err != nil {
		return err
	}
	w.log = report.Units[kubeletUnit].Log
	return w.checkUnit(kubeletUnit, report.Units[kubeletUnit], true)
}

// checkUnits looks at every unit each time, so that one which is slow does not hide one which is broken.
func (w *watch) checkUnits(report *survey.Report, mark agentapi.Mark) error {
	config := w.machine.Config
	var first error
	for _, name := range slices.Concat(survey.Preparatory, config.Units()) {
		unit, known := report.Units[name]
		matters := config.Enables(name) || slices.Contains(mark.Units, name) || machine.HoldsDisk(name) ||
			slices.Contains(survey.Preparatory, name) || slices.Contains(survey.Essential, name)
		if !known || !matters || slices.Contains(mark.Tolerated, name) {
			continue
		}
		err := w.checkUnit(name, unit, slices.Contains(mark.Units, name))
		if name == config.BootstrapUnit() {
			err = w.checkBootstrap(report, unit, err)
		}
		if _, isFinal := errors.AsType[hopeless](err); isFinal {
			w.log = unit.Log
			return err
		}
		if err != nil && first == nil {
			first = err
			w.log = unit.Log
		}
	}
	return first
}

func (w *watch) checkUnit(name string, unit survey.Unit, restarted bool) error {
	if first, seen := w.firstRestarts[name]; !seen || unit.Restarts < first {
		w.firstRestarts[name] = unit.Restarts
	}
	if w.running[name].id != unit.Invocation || unit.Active != "active" {
		w.running[name] = invocation{id: unit.Invocation, since: w.Clock.Now()}
	}
	steady := steadyFor
	if name == kubeletUnit && w.machine.IsMember() {
		steady = memberSteadyFor
	}
	isDaemon := unit.Sub == "running"
	mayCrash := isDaemon && (restarted || unit.Restarts > 0)
	switch {
	case unit.Restarts-w.firstRestarts[name] >= crashLimit && name != packagesUnit:
		return hopeless{errors.New(name + " keeps failing")}
	case unit.Active == "failed" && !unit.HasJob:
		return hopeless{errors.New(name + " has failed")}
	case unit.Failing():
		return errors.New(name + " has failed, and systemd tries again")
	case unit.HasJob || unit.Active == "activating":
		return errors.New(name + " is starting")
	case unit.Active != "active" && slices.Contains(survey.Essential, name):
		return errors.New(name + " is " + unit.State())
	case mayCrash && w.Clock.Now().Sub(w.running[name].since) < steady:
		return errors.New(name + " has only just started")
	}
	return nil
}

// checkBootstrap says what the bootstrap waits for, in place of err, which only says that its unit is starting.
func (w *watch) checkBootstrap(report *survey.Report, unit survey.Unit, err error) error {
	_, isFinal := errors.AsType[hopeless](err)
	// A probe looks at files before units, so the unit may have finished in between.
	hasFinished := report.Has(paths.Bootstrapped) || unit.Active == "active"
	switch {
	case isFinal || hasFinished:
		return err
	case err == nil:
		return hopeless{errors.New("the bootstrap has stopped")}
	case unit.Active != "activating" || len(unit.Log) == 0:
		return err
	}
	return errors.New("the bootstrap says: " + unit.Log[len(unit.Log)-1])
}

func (w *watch) checkPrograms(report *survey.Report, mark agentapi.Mark) error {
	for _, name := range slices.Sorted(maps.Keys(report.Programs)) {
		program := report.Programs[name]
		if program.Problem != "" && !slices.Contains(mark.Tolerated, name) {
			w.log = program.Log
			return progress.Problem{Summary: name + " is not healthy", Detail: program.Problem}
		}
	}
	if owed := report.OwedRestarts(); len(owed) > 0 {
		return errors.New(strings.Join(owed, " and ") + " has yet to restart")
	}
	return nil
}

func (w *watch) checkNode(ctx context.Context, report *survey.Report, mark agentapi.Mark) error {
	var node corev1.Node
	var lease coordinationv1.Lease
	err := w.useAPI(ctx, func(api *kube.Client) error {
		var nodeErr, leaseErr error
		node, nodeErr = kube.Get[corev1.Node](ctx, api, kube.Nodes+"/"+w.machine.Name)
		lease, leaseErr = kube.Get[coordinationv1.Lease](ctx, api, kube.NodeLeases+"/"+w.machine.Name)
		return errors.Join(nodeErr, leaseErr)
	})
	if apierrors.IsNotFound(err) {
		return errors.New("its kubelet has not registered")
	}
	if err != nil {
		return progress.Problem{Summary: "the API does not answer", Detail: err.Error()}
	}
	// A kubelet that has been left alone needs to prove nothing. A rebooted one has a mark from another boot.
	isNew := slices.Contains(mark.Units, kubeletUnit) || mark.Boot != report.Boot
	if isNew && !w.hasRenewed(report.Units[kubeletUnit].Invocation, lease) {
		return errors.New("its kubelet has yet to be heard from")
	}
	version := diag.Printable(node.Status.NodeInfo.KubeletVersion)
	if wanted := report.Identity().Kubernetes; record.Minor(version) != record.Minor(wanted) {
		return fmt.Errorf("its kubelet is at %s, and its config at %s", version, wanted)
	}
	if ready := kube.NodeReady(node); mark.NeedsReady && ready.Status != corev1.ConditionTrue {
		return progress.Problem{Summary: "its Node is not Ready", Detail: diag.Printable(ready.Message)}
	}
	w.machine.Node = &node
	return nil
}

// hasRenewed reports whether this very invocation of the kubelet has renewed its lease. It compares no clocks.
func (w *watch) hasRenewed(invocation string, lease coordinationv1.Lease) bool {
	renewed := renewalOf(lease)
	if w.heartbeat == nil || w.heartbeat.invocation != invocation {
		w.heartbeat = &heartbeat{invocation: invocation, renewed: renewed}
	}
	return !renewed.Equal(w.heartbeat.renewed)
}
