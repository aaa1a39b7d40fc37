package deploy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

func refuse(refused diag.Diagnostics, format string, args ...any) diag.Diagnostics {
	return append(refused, diag.Position{}.Errorf(format, args...)...)
}

// checkOutput refuses an output of another version, whose units would not run this program.
func (r *run) checkOutput() error {
	assets := r.Surveyor.Assets
	if version := assets.Record.Renderer; version != r.Version {
		return diag.Position{File: assets.Dir}.Errorf(
			"render %s wrote this output, and this is render %s; render again, and read the diff", version, r.Version)
	}
	return nil
}

// checkCluster refuses what no step could do safely. It changes nothing.
func (r *run) checkCluster() error {
	// This comes first, since an API whose CA is two phases away passes for another cluster's.
	if err := r.rotations().CheckMachines(r.Allow); err != nil {
		return err
	}
	if errors.Is(r.cluster.EndpointErr, survey.ErrAnotherCluster) {
		return diag.Errorf("%v; nothing is deployed", r.cluster.EndpointErr)
	}
	var refused diag.Diagnostics
	for _, m := range r.machines(r.selects) {
		if reason := r.refusal(m); reason != "" {
			refused = refuse(refused, "%s: %s", m.Name, reason)
		}
	}
	if joining := r.machines(func(m *survey.Machine) bool { return m.Joining }); len(joining) > 1 {
		refused = refuse(refused, "etcd takes one new member at a time, and the config has %s; "+
			"add one to the config, deploy, and then the next", strings.Join(names(joining), " and "))
	}
	if r.losesEveryMember() {
		refused = refuse(refused, "etcd would lose every member that has its data, and some member has to stay; "+
			"add the new one to the config, deploy, and then take the earlier one out")
	}
	if len(refused) > 0 {
		return refused
	}
	if m := forgottenBootstrapper(r.cluster); m != nil {
		return fmt.Errorf("%s has bootstrapped this cluster, and the ConfigMap kube-system/%s no longer says so\n"+
			"Nothing has been changed. If etcd has lost its data, restore it. "+
			"Otherwise remove %s there, and start %s again",
			m.Name, record.ConfigMapName, paths.Bootstrapped, m.Config.BootstrapUnit())
	}
	if err := r.checkReachable(); err != nil {
		return err
	}
	return r.checkRoute()
}

// forgottenBootstrapper returns the machine that has finished a bootstrap of which the API knows nothing, or nil.
// Such a cluster would pass for a new one, whose members of etcd are all installed at once.
func forgottenBootstrapper(c *survey.Cluster) *survey.Machine {
	if c.Bootstrapped || c.API == nil {
		return nil
	}
	for _, m := range c.Machines {
		if m.Installed() && m.Config.BootstrapUnit() != "" && m.Report.Has(paths.Bootstrapped) {
			return m
		}
	}
	return nil
}

// checkRoute stops if the API is up and this machine cannot reach it. That would pass for an API that is down, and
// the control plane would be changed with no drain and no check. Only a deploy's own change is a cause to repair.
func (r *run) checkRoute() error {
	server := r.hiddenAPIServer()
	mayBeCause := func(m *survey.Machine) bool { return isControlPlane(m) && m.Unverified() }
	if server == nil || slices.ContainsFunc(r.cluster.Machines, mayBeCause) {
		return nil
	}
	return fmt.Errorf("the API is up on %s, and cannot be reached from here: %w\n"+
		"Nothing has been changed. Open a way to it, such as a tunnel, and name that with --server",
		server.Name, r.cluster.EndpointErr)
}

// hiddenAPIServer returns a machine whose API server is healthy although none answers this run, or nil.
func (r *run) hiddenAPIServer() *survey.Machine {
	if !r.cluster.Bootstrapped || r.cluster.API != nil {
		return nil
	}
	for _, m := range r.machines(servesAPI) {
		if m.Report != nil && m.Report.Serves(staticpod.APIServer) {
			return m
		}
	}
	return nil
}

func (r *run) refusal(m *survey.Machine) string {
	mayRemove := r.Allow.Has(change.RemoveMachines)
	const allow = "add --allow " + string(change.RemoveMachines)
	switch {
	case m.Config == nil && !mayRemove && r.cluster.API != nil:
		return "the config no longer has it; to drain it and take it out of the cluster, " + allow
	case m.Config == nil || m.Report == nil:
		return ""
	case m.Refusal() != "":
		return m.Refusal()
	case m.Report.Bare() && m.Node != nil && kube.NodeReady(*m.Node).Status == corev1.ConditionTrue:
		return "the host at " + m.Target.Host + " is bare, and a Node of this name is Ready; " +
			"switch the earlier machine off, and wait until its Node is no longer Ready"
	case m.Joining && !r.joinsInRecord(m):
		return "it would start an etcd of its own; give it `join: true`"
	case m.Joining && m.Report.Has(paths.EtcdMember) && !r.isAnnounced(m):
		return "etcd has no member at its address, and it has the data of an earlier one; wipe the machine"
	case m.Leaving != nil && !mayRemove:
		return "it has been made anew, and etcd still has its earlier member; to replace that, " + allow
	case m.Installed() && !r.Reboot && m.Target.Host != hostOf(m) && changesAddress(m):
		return "its address changes, which takes a reboot; add --reboot"
	}
	return ""
}

// losesEveryMember is for this run to see, since it waives the apply's check of etcd's members.
func (r *run) losesEveryMember() bool {
	leaves := func(m *survey.Machine) bool { return m.Leaving != nil && r.selects(m) }
	return slices.ContainsFunc(r.cluster.Machines, leaves) && !slices.ContainsFunc(r.cluster.Machines, keepsVote)
}

func (r *run) joinsInRecord(m *survey.Machine) bool {
	for _, member := range r.Surveyor.Assets.Record.Etcd {
		if member.Name == m.Name {
			return member.Join
		}
	}
	return false
}

func (r *run) isAnnounced(m *survey.Machine) bool {
	return m.Leaving == nil && slices.ContainsFunc(r.cluster.Members, func(member survey.Member) bool {
		return member.Address == m.Config.Identity.Addresses[0]
	})
}

// hostOf returns the address that a machine's config gives it, or "".
func hostOf(m *survey.Machine) string {
	if addresses := m.Config.Identity.Addresses; len(addresses) > 0 {
		return addresses[0].String()
	}
	return ""
}

func changesAddress(m *survey.Machine) bool {
	return hostOf(m) != "" && !slices.Equal(m.Report.Identity().Addresses, m.Config.Identity.Addresses)
}

// checkReachable leaves out the workers that do not answer. It stops at any other machine, since the control plane
// has too few to spare, and at a worker that a deploy may have broken, since the next would go the same way.
func (r *run) checkReachable() error {
	touchesControlPlane := slices.ContainsFunc(r.machines(r.selects), isControlPlane)
	canLock := slices.ContainsFunc(r.cluster.Machines, holdsLock)
	var problems []string
	for _, m := range r.cluster.Machines {
		switch {
		case m.Report != nil || m.Config == nil:
		case isControlPlane(m) && (touchesControlPlane || !canLock):
			problems = append(problems, fmt.Sprintf("%s does not answer: %v", m.Name, m.Err))
		case !r.selects(m):
		case m.Unverified():
			problems = append(problems, fmt.Sprintf("%s has not answered since a deploy began on it: %v",
				m.Name, m.Err))
		default:
			r.skip(m, m.Err)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	advice := "Bring the machine back, take it out of the config, or leave it out with --pool or --node"
	if !canLock {
		advice = "A deploy needs a login on some control-plane node; `render status` tries every machine"
	}
	return fmt.Errorf("%s\nNothing has been changed. %s", strings.Join(problems, "\n"), advice)
}

// isControlPlane is also true of a dedicated etcd node.
func isControlPlane(m *survey.Machine) bool { return m.Role != change.Worker }

func isWorker(m *survey.Machine) bool { return m.Role == change.Worker }

// checkPlan refuses a plan that could not be finished.
func (r *run) checkPlan(changes change.Plan) error {
	refused := append(r.checkBreaks(), r.checkEtcdVersion()...)
	var checked []string
	for _, outcome := range changes.Machines {
		m := r.cluster.Machine(outcome.Name)
		if m.Report == nil {
			continue
		}
		if arch := m.Report.Arch; !slices.Contains(checked, arch) {
			checked = append(checked, arch)
			missing, _ := diag.As(r.Agents.Check(arch))
			refused = append(refused, missing...)
		}
		if changes.RaisesMinor() && m.Role == change.ControlPlane && lacksNamedFile(m) {
			refused = refuse(refused, "%s: the control plane would be upgraded before the node has a new file that it "+
				"names; deploy the upgrade and the other change one after the other", m.Name)
		}
	}
	if changes.RaisesMinor() && !r.selectsObjects() {
		refused = refuse(refused, "an upgrade goes to the whole control plane first; deploy with --pool %s",
			controlPlanePool)
	}
	return refused.Err()
}

// checkBreaks stands in for the apply's own check, where the objects are left out. Machines get the same settings.
func (r *run) checkBreaks() diag.Diagnostics {
	if r.selectsObjects() || r.cluster.Record == nil {
		return nil
	}
	var refused diag.Diagnostics
	want := r.Surveyor.Assets.Record
	replacesServer := want.Hosting == record.Static && slices.ContainsFunc(r.machines(r.selects), servesAPI)
	if replacesServer && !want.Encryption.Equal(r.cluster.Record.Encryption) { // only an apply knows what etcd has
		refused = refuse(refused, "a change of encryption goes to the whole control plane; deploy with --pool %s",
			controlPlanePool)
	}
	for _, b := range change.Breaks(*r.cluster.Record, want) {
		if b.Permit != change.EtcdMembers && !r.Allow.Has(b.Permit) { // etcd itself is asked about its members
			refused = refuse(refused, "%s; to go on regardless, add --allow %s", b.Message, b.Permit)
		}
	}
	return refused
}

func lacksNamedFile(m *survey.Machine) bool {
	if !m.Installed() {
		return false
	}
	absent := slices.DeleteFunc(m.FileChanges().Paths, m.Report.Has)
	return len(change.PodsToRestart(m.Config.Model, absent)) > 0
}
