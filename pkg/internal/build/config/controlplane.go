package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// ControlPlane is the control-plane nodes and what runs on them.
type ControlPlane struct {
	Machine
	Nodes             []Node          `json:"nodes" need:"" doc:"The control-plane nodes, each with an address. The first one bootstraps the cluster"`
	Hosting           record.Hosting  `json:"hosting,omitzero" doc:"Run the control plane as DaemonSets, or as static pods. Default: self-hosted"`
	Bootstrap         Starter         `json:"bootstrap,omitzero" doc:"The program that bootstraps the cluster on the first control-plane node. Default: render"`
	FeatureGates      map[string]bool `json:"featureGates,omitzero" doc:"Feature gates for the API server, controller-manager and scheduler"`
	APIServer         APIServer       `json:"apiServer,omitzero" doc:"The API server"`
	ControllerManager Component       `json:"controllerManager,omitzero" doc:"The controller-manager"`
	Scheduler         Component       `json:"scheduler,omitzero" doc:"The scheduler"`
}

// Component is one program of the control plane.
type Component struct {
	ExtraArgs []cmdline.Flag `json:"extraArgs,omitzero" doc:"More flags, each written as --name=value. A flag may be repeated. It replaces a built-in flag of the same name"`
}

// Starter is the program that bootstraps the cluster on the first control-plane node.
type Starter string

// The starters.
const (
	RenderStart Starter = "render"
	Bootkube    Starter = "bootkube"
)

func (Starter) Choices() []string { return names(RenderStart, Bootkube) }

// ProbedAddresses are the addresses that a program may bind and still answer probes on loopback.
var ProbedAddresses = []string{"127.0.0.1", "0.0.0.0", "::"}

var gateName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

func (cp ControlPlane) check(r diag.Report) {
	cp.Machine.check(r)
	if len(cp.Nodes) == 0 {
		r.At("nodes").Errorf("required: at least one node, with a name and an address")
	}
	checkAddressed(cp.Nodes)
	cp.APIServer.check(r.At("apiServer"))

	checkProbed(r.At("controllerManager", "extraArgs"), cp.ControllerManager.ExtraArgs,
		"bind-address", ProbedAddresses...)
	checkProbed(r.At("scheduler", "extraArgs"), cp.Scheduler.ExtraArgs, "bind-address", ProbedAddresses...)
	args := r.At("apiServer", "extraArgs")
	checkKeeps(args, cp.APIServer.ExtraArgs, "enable-admission-plugins", "NodeRestriction")
	checkKeeps(args, cp.APIServer.ExtraArgs, "authorization-mode", "Node", "RBAC")
}

// checkProbed limits a flag to the values with which the probes, which dial loopback, still get an answer.
func checkProbed(r diag.Report, args []cmdline.Flag, name string, reachable ...string) {
	isReachable := func(value string) bool { return slices.Contains(reachable, value) }
	for i, arg := range args {
		if arg.Name() == name && !slices.ContainsFunc(strings.Split(arg.Value(), ","), isReachable) {
			r.Index(i).Errorf("the probes would get no answer; --%s needs one of %s",
				name, strings.Join(reachable, ", "))
		}
	}
}

// checkKeeps warns when the user's list flag replaces ours and leaves out what protects the cluster.
func checkKeeps(r diag.Report, args []cmdline.Flag, name string, needed ...string) {
	var values []string
	last := -1
	for i, arg := range args {
		if arg.Name() == name {
			values = append(values, arg.Items()...)
			last = i
		}
	}
	for _, value := range needed {
		if last >= 0 && !slices.Contains(values, value) {
			r.Index(last).Warnf("this replaces the built-in --%s, and so turns %s off; add it to the list to keep it",
				name, value)
		}
	}
}
