package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

const unknown = "unknown"

func checkBootstrap(cluster *survey.Cluster) Check {
	if cluster.Bootstrapped {
		return newCheck("finished")
	}
	check := newCheck("not finished")
	i := slices.IndexFunc(cluster.Machines, func(m *survey.Machine) bool {
		return m.Config != nil && m.Config.BootstrapUnit() != ""
	})
	if i < 0 {
		check.add("the config enables no unit that bootstraps the cluster")
		return check
	}
	first := cluster.Machines[i]
	name := first.Config.BootstrapUnit()
	switch {
	case first.Report == nil:
		check.State = unknown
		check.add(first.Name + ", which bootstraps the cluster, does not answer")
	case first.Report.Bare():
		check.State = "not begun"
		check.add(first.Name + " has no config yet; run `render deploy`")
	default:
		unit := first.Report.Units[name]
		message := fmt.Sprintf("%s on %s is %s", name, first.Name, unit.State())
		if unit.Active == "inactive" && unit.HasJob {
			message = fmt.Sprintf("%s on %s waits for the units that it needs", name, first.Name)
		}
		check.add(message, unit.Log...)
	}
	return check
}

func (c Checker) checkAPI(cluster *survey.Cluster) Check {
	check := newCheck("answers at " + cmp.Or(c.Surveyor.Server, c.Surveyor.Assets.Record.Endpoint.URL()))
	if cluster.EndpointErr == nil {
		return check
	}
	check.State = "does not answer"
	if cluster.API != nil {
		check.State = "answers only on a control-plane node's own address"
	}
	check.add(cluster.EndpointErr.Error())
	return check
}

func (c Checker) checkObjects(cluster *survey.Cluster) Check {
	if cluster.API == nil || !cluster.Bootstrapped {
		return newCheck(unknown)
	}
	wanted := c.Surveyor.Assets.Revision
	check := newCheck("at the revision " + wanted)
	switch {
	case cluster.AddonsPending:
		check.State = "incomplete"
		check.add("the bootstrap could not apply every add-on; `render apply --dry-run` says which")
	case cluster.Revision != wanted:
		check.State = "behind"
		check.add(fmt.Sprintf("the cluster is at the revision %s, and this output at %s",
			diag.Printable(cmp.Or(cluster.Revision, "none")), wanted))
	}
	return check
}

func (c Checker) checkEtcd(cluster *survey.Cluster) Check {
	wanted := c.Surveyor.Assets.Record.Etcd
	if len(wanted) == 0 {
		return newCheck("external")
	}
	check := newCheck("")
	healthy := 0
	for _, m := range cluster.Machines {
		if m.Leaving != nil {
			check.add(fmt.Sprintf("it still has a member %s at %s, which is not the config's",
				m.Name, m.Leaving.Address))
		}
		switch {
		case !m.IsMember():
		case m.Joining:
			check.add(m.Name + " has no vote yet")
		case checkProgram(&check, m, staticpod.Etcd):
			healthy++
		}
	}
	check.State = fmt.Sprintf("%d of %d members healthy", healthy, len(wanted))
	return check
}

// checkProgram reports whether a machine's program is healthy, and else adds why not.
func checkProgram(check *Check, m *survey.Machine, name string) bool {
	if m.Report == nil {
		check.add(fmt.Sprintf("%s on %s: the machine does not answer", name, m.Name))
		return false
	}
	program, known := m.Report.Programs[name]
	switch {
	case !known || m.Report.Bare():
		check.add(fmt.Sprintf("%s on %s: it is not installed", name, m.Name))
	case program.Problem != "":
		check.add(fmt.Sprintf("%s on %s: %s", name, m.Name, program.Problem), program.Log...)
	default:
		return true
	}
	return false
}

func (c Checker) checkControlPlane(ctx context.Context, cluster *survey.Cluster) Check {
	check := newCheck("")
	healthy := 0
	for _, m := range cluster.Machines {
		if m.Role != change.ControlPlane || m.Config == nil {
			continue
		}
		// The other two are of no use without the API server, so their state would only be noise.
		before := len(check.Problems)
		if checkProgram(&check, m, staticpod.APIServer) {
			checkProgram(&check, m, staticpod.ControllerManager)
			checkProgram(&check, m, staticpod.Scheduler)
			c.checkOwnPods(ctx, &check, cluster, m)
		}
		if len(check.Problems) == before {
			healthy++
		}
	}
	check.State = fmt.Sprintf("%d of %d nodes healthy", healthy, len(c.Surveyor.Assets.Record.ControlPlaneNodes))
	return check
}

// checkOwnPods notices a self-hosted pod that is broken while a bootstrap pod does its job.
func (c Checker) checkOwnPods(ctx context.Context, check *Check, cluster *survey.Cluster, m *survey.Machine) {
	if cluster.API == nil || !cluster.Bootstrapped || c.Surveyor.Assets.Record.Hosting == record.Static {
		return
	}
	pods, err := cluster.API.SystemPods(ctx, m.Name)
	if err != nil {
		check.add(fmt.Sprintf("the pods of %s: %v", m.Name, err))
		return
	}
	for _, program := range staticpod.Plane {
		switch pod := kube.PodOf(pods, program); {
		case pod == nil:
			check.add(fmt.Sprintf("%s on %s: it has no pod of its DaemonSet", program, m.Name))
		case !kube.PodReady(pod):
			check.add(fmt.Sprintf("%s on %s: %s", program, m.Name, diag.Printable(kube.PodProblem(pod).Error())))
		}
	}
}
