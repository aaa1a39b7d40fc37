package manifests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// withoutFixed returns the user's flags, but for those that the rest of the output depends on. Such a flag may only
// say what holds anyway. If the pod says so already it is left out, so that restating a flag changes no byte.
func withoutFixed(program cluster.Program, pod corev1.PodTemplateSpec, c *cluster.Cluster) []cmdline.Flag {
	builtin := flagsOf(staticpod.Main(program.Name, &pod.Spec))
	setByKeys := c.Config.FlagsSetByKeys(program.Name)
	var kept cmdline.Line
	for i, flag := range program.ExtraArgs {
		reason := cmp.Or(program.FixedFlags[flag.Name()], setByKeys[flag.Name()])
		switch {
		case reason == "":
			kept = append(kept, flag)
		case restatesDefault(program, flag):
			if !kept.Has(flag.Name()) {
				kept = append(kept, flag)
			}
		case !restates(builtin, flag) && !restatesOnEachNode(program, pod, flag, c):
			program.Source.Index(i).Errorf("%s", refusalOf(builtin, flag, reason))
		}
	}
	return kept
}

func refusalOf(builtin cmdline.Line, flag cmdline.Flag, reason string) string {
	own := builtin.Last(flag.Name())
	if own == "" || own.HasVariable() {
		return fmt.Sprintf("--%s cannot be set here: %s", flag.Name(), reason)
	}
	return fmt.Sprintf("--%s cannot be set here, except to its built-in value %s: %s",
		flag.Name(), own.Value(), reason)
}

// restatesDefault knows the programs' own defaults of the fixed flags that no pod is given.
func restatesDefault(program cluster.Program, flag cmdline.Flag) bool {
	switch flag.Name() {
	case "anonymous-auth":
		return flag.Is(true)
	case "leader-elect-resource-name":
		return flag.Value() == program.Name
	case "leader-elect-resource-namespace":
		return flag.Value() == systemNamespace
	}
	return false
}

// restates reports whether a command line has the flag already, perhaps spelt otherwise.
func restates(line cmdline.Line, flag cmdline.Flag) bool {
	own := line.Last(flag.Name())
	masks := line.All("node-cidr-mask-size-ipv4", "node-cidr-mask-size-ipv6")
	if flag.Name() == "node-cidr-mask-size" && len(masks) == 1 { // the flag for a cluster of one family
		own = masks[0]
	}
	isUnordered := strings.HasSuffix(flag.Name(), "-urls") ||
		flag.Name() == "initial-cluster" || flag.Name() == "feature-gates"
	switch {
	case own == "":
		return false
	case own.Value() == "true":
		return flag.Is(true)
	case isUnordered:
		return slices.Equal(slices.Sorted(slices.Values(own.Items())), slices.Sorted(slices.Values(flag.Items())))
	}
	return own.Value() == flag.Value()
}

// restatesOnEachNode is for a flag that has each node's own name or address, and so is the same only with one node.
func restatesOnEachNode(
	program cluster.Program, pod corev1.PodTemplateSpec, flag cmdline.Flag, c *cluster.Cluster,
) bool {
	nodes := c.ControlPlaneNodes
	if program.Name == staticpod.Etcd {
		nodes = c.Etcd
	}
	if len(nodes) != 1 {
		return false
	}
	bound := staticpod.Static(program.Name, pod, nodes[0])
	return restates(flagsOf(staticpod.Main(program.Name, &bound.Spec)), flag)
}
