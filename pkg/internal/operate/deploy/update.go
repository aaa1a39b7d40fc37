package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

const (
	kubeletUnit    = "kubelet.service"
	containerdUnit = "containerd.service"
)

// updater returns the work that brings a running machine to its config. only is as for `render install`.
func (r *run) updater(only string) work {
	return func(ctx context.Context, m *survey.Machine) error {
		if err := r.Surveyor.Inspect(ctx, m); err != nil {
			return r.skipIfHarmless(m, err)
		}
		if err := r.update(ctx, m, only); err != nil {
			return err
		}
		return r.conclude(ctx, m)
	}
}

// skipIfHarmless goes on without a worker that has stopped answering before anything was done to it.
func (r *run) skipIfHarmless(m *survey.Machine, err error) error {
	if isControlPlane(m) || m.Unverified() || !remote.IsUnreachable(err) {
		return err
	}
	r.logFor(m)("left out: %v", err)
	r.skip(m, err)
	return nil
}

func (r *run) needsInstall(m *survey.Machine) bool {
	return len(m.Drift.Files) > 0 || len(m.InstallDifferences(r.Agents.Build(m.Report.Arch))) > 0
}

func needsKeys(m *survey.Machine) bool {
	keys := m.Drift.Keys
	return len(keys.Add)+len(keys.Remove) > 0 || keys.Unrecorded
}

// hasWork is true if a machine that answers needs anything but a reboot.
func (r *run) hasWork(m *survey.Machine) bool {
	return r.needsInstall(m) || needsKeys(m) || m.Unverified() || len(r.renewsAlong(m)) > 0
}

// update makes the change, and does not wait for its effect.
func (r *run) update(ctx context.Context, m *survey.Machine, only string) error {
	var restarts agentapi.Restarts
	installs := r.needsInstall(m)
	if installs {
		preview, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Preview, Only: only})
		if err != nil {
			return err
		}
		restarts = preview
	}
	reboots := r.Reboot && only == "" && (restarts.Reboot || len(m.Report.RebootPending()) > 0)
	renews := r.renewsAlong(m)
	if len(renews) > 0 && !slices.Contains(restarts.Units, kubeletUnit) {
		restarts.Units = append(restarts.Units, kubeletUnit)
	}
	if !installs && !reboots && len(renews) == 0 {
		return nil
	}
	if err := r.prepare(ctx, m, restarts, reboots); err != nil {
		return err
	}
	if err := r.noteChange(ctx, m); err != nil {
		return err
	}
	mark := r.markFor(m, restarts)
	if installs {
		if err := r.install(ctx, m, only, mark); err != nil {
			return err
		}
	}
	if len(renews) > 0 {
		if err := r.renew(ctx, m, renews, mark); err != nil {
			return err
		}
	}
	if reboots {
		return r.reboot(ctx, m, mark)
	}
	return nil
}

// prepare makes sure that the cluster can do without the machine, if the change disturbs it.
func (r *run) prepare(ctx context.Context, m *survey.Machine, restarts agentapi.Restarts, reboots bool) error {
	drains := reboots || movesPods(m, restarts.Units)
	if isControlPlane(m) && (drains || len(restarts.Pods) > 0) {
		if err := r.awaitRedundancy(ctx, m); err != nil {
			return err
		}
	}
	if !drains || r.cluster.API == nil {
		return nil
	}
	why := forRestart
	if reboots {
		why = forReboot
	}
	if err := r.drain(ctx, m, why); err != nil || isWorker(m) {
		return err
	}
	return r.awaitRedundancy(ctx, m) // a drain can take long enough for another member to fail
}

// movesPods reports whether restarting these units is a risk to a machine's pods.
func movesPods(m *survey.Machine, units []string) bool {
	restartsKubelet := slices.Contains(units, kubeletUnit) && !m.FileChanges().KeepsKubelet(m.Config.Model)
	return restartsKubelet || slices.Contains(units, containerdUnit)
}

// markFor says what has to hold afterwards. It carries on from a mark that is still there, since the state of
// a machine that an earlier deploy has broken is no standard to go by.
func (r *run) markFor(m *survey.Machine, restarts agentapi.Restarts) agentapi.Mark {
	mark := agentapi.Mark{Pods: slices.Concat(restarts.Pods, m.Report.OwedRestarts())}
	if earlier := m.Report.Mark(); earlier != nil {
		mark.Units = earlier.Units
		mark.Tolerated = earlier.Tolerated
		mark.NeedsReady = earlier.NeedsReady
	} else if !m.Report.Bare() {
		mark.Tolerated = slices.Concat(troubledUnits(m), troubledControllers(m))
		mark.NeedsReady = m.Node != nil && kube.NodeReady(*m.Node).Status == corev1.ConditionTrue
	}
	for _, name := range restarts.Units {
		if m.Config.Enables(name) || m.Report.Units[name].Active == "active" {
			mark.Units = append(mark.Units, name)
		}
	}
	for _, name := range m.Drift.Units {
		if m.Config.Enables(name) && m.Report.Units[name].Active != "active" { // enabling it also starts it
			mark.Units = append(mark.Units, name)
		}
	}
	slices.Sort(mark.Units)
	mark.Units = slices.Compact(mark.Units)
	mark.Tolerated = slices.DeleteFunc(mark.Tolerated, func(name string) bool {
		return slices.Contains(mark.Units, name) || slices.Contains(mark.Pods, name)
	})
	startsKubelet := m.Report.Bare() || slices.Contains(mark.Units, kubeletUnit)
	mark.NeedsReady = mark.NeedsReady || startsKubelet && r.Surveyor.Assets.Record.PodNetwork
	return mark
}

// troubledUnits returns those of the user's own that do not work as it is.
func troubledUnits(m *survey.Machine) []string {
	return slices.DeleteFunc(m.Config.Units(), func(name string) bool {
		unit := m.Report.Units[name]
		isOurs := slices.Contains(survey.Essential, name) || slices.Contains(survey.Preparatory, name)
		return isOurs || !unit.Failing() && unit.Active != "activating"
	})
}

// troubledControllers returns the self-hosted programs that do not answer. What repairs those is the apply, which
// may come after this install, and the guard's bootstrap pods do their job meanwhile.
func troubledControllers(m *survey.Machine) []string {
	if m.Config.Identity.Hosting == record.Static {
		return nil
	}
	return slices.DeleteFunc([]string{staticpod.ControllerManager, staticpod.Scheduler}, func(name string) bool {
		return m.Report.Programs[name].Problem == ""
	})
}

func (r *run) install(ctx context.Context, m *survey.Machine, only string, mark agentapi.Mark) error {
	if restarts := slices.Concat(mark.Units, mark.Pods); len(restarts) > 0 {
		r.logFor(m)("installing, which restarts %s", strings.Join(restarts, ", "))
	} else {
		r.logFor(m)("installing")
	}
	request := agentapi.Request{Task: agentapi.Install, Only: only, Mark: mark, Units: m.Drift.Units}
	if !m.Report.Bare() && !m.Report.Has(paths.Bootstrapped) && only == "" {
		request.Bootstrap = m.Config.BootstrapUnit()
	}
	_, err := r.call(ctx, m, request)
	return err
}

func (r *run) reboot(ctx context.Context, m *survey.Machine, mark agentapi.Mark) error {
	log := r.logFor(m)
	log("rebooting")
	boot := m.Report.Boot
	_, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Reboot, Mark: mark})
	if err != nil && !remote.IsUnreachable(err) { // the reboot may cut off its own answer
		return err
	}
	err = r.poll(ctx, log, "it to come back", func(ctx context.Context) error {
		if err := r.Surveyor.Inspect(ctx, m); err != nil {
			return err
		}
		if m.Report.Boot == boot {
			return errors.New("it has not gone down yet")
		}
		return nil
	})
	if err != nil || !isControlPlane(m) {
		return err
	}
	return r.lockAnswering(ctx)
}

// conclude waits until a machine is healthy, gives it back its pods, and only then takes the mark away.
// The SSH keys come last, since a failure there is no reason to keep pods off the machine.
func (r *run) conclude(ctx context.Context, m *survey.Machine) error {
	if err := r.Surveyor.Inspect(ctx, m); err != nil && !remote.IsUnreachable(err) {
		return err
	}
	if m.Report == nil || m.Unverified() {
		if err := r.awaitHealth(ctx, m); err != nil {
			return err
		}
		if err := r.uncordon(ctx, m); err != nil {
			return err
		}
		if err := r.noteHealth(ctx, m); err != nil {
			return err
		}
		if _, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Confirm}); err != nil {
			return err
		}
		r.logFor(m)("healthy")
	}
	if !needsKeys(m) {
		return nil
	}
	_, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Keys})
	return err
}

// call has a machine's agent do a task.
func (r *run) call(ctx context.Context, m *survey.Machine, request agentapi.Request) (agentapi.Restarts, error) {
	ctx, cancel := r.within(ctx, r.Timeout)
	defer cancel()
	request.Version = r.Version
	request.Allow = r.Allow
	if m.Config != nil {
		request.Config = m.Config.Text
	}
	return r.Agents.Call(ctx, m, request, r.logFor(m))
}
