package manifests

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// uninitialized is on every node of a cloud until the cloud's controller manager has seen the node.
var uninitialized = config.Taint{
	Key:    "node.cloudprovider.kubernetes.io/uninitialized",
	Value:  "true",
	Effect: "NoSchedule",
}

// checkTolerations finds a workload that the cluster cannot do without, and that taints would keep from running.
func checkTolerations(objects []object.Object, c *cluster.Cluster) diag.Diagnostics {
	var diagnostics diag.Diagnostics
	for _, name := range append([]string{"cloud-controller-manager", "cloud-node-manager"}, staticpod.Plane...) {
		id := daemonSet(name)
		i := indexOf(objects, id)
		isControlPlane := slices.Contains(staticpod.Plane, name)
		isStatic := isControlPlane && c.Hosting == record.Static
		if i < 0 || isStatic {
			continue
		}
		origin := objects[i].Origin
		tolerations := tolerationsOf(objects[i])
		if c.Config.Platform.Cloud() != nil && !tolerates(tolerations, uninitialized) {
			diagnostics = append(diagnostics, origin.Errorf(
				"%s must tolerate %s, or it waits for itself to take that taint off", id, uninitialized.Key)...)
		}
		for _, m := range c.Machines[:len(c.ControlPlaneNodes)] {
			if isControlPlane && !tolerates(tolerations, m.Settings.Taints...) {
				found := origin.Errorf("%s must tolerate the control-plane nodes' taints", id)
				diagnostics = append(diagnostics, found...)
			}
		}
	}
	warnOfNoDNS(objects, c)
	return diagnostics
}

func warnOfNoDNS(objects []object.Object, c *cluster.Cluster) {
	i := indexOf(objects, object.ID{Group: "apps", Kind: "Deployment", Namespace: systemNamespace, Name: "coredns"})
	if i < 0 {
		return
	}
	tolerations := tolerationsOf(objects[i])
	for _, m := range c.Machines {
		if m.Joins() && tolerates(tolerations, m.Settings.Taints...) {
			return
		}
	}
	c.Config.Source.At("machineDefaults", "taints").Warnf(
		"every node has a taint that CoreDNS does not tolerate, so there will be no DNS; " +
			"leave a pool open, or add the toleration with an overlay")
}

func tolerationsOf(workload object.Object) []corev1.Toleration {
	tolerations, _ := object.Part[[]corev1.Toleration](workload, "spec", "template", "spec", "tolerations")
	return tolerations // object.Check reports a wrong type
}

// tolerates reports whether a pod with these tolerations can run on a node with these taints.
func tolerates(tolerations []corev1.Toleration, taints ...config.Taint) bool {
	for _, taint := range taints {
		if taint.Effect == string(corev1.TaintEffectPreferNoSchedule) {
			continue
		}
		matches := func(t corev1.Toleration) bool {
			key := t.Key == "" || t.Key == taint.Key
			value := t.Operator == corev1.TolerationOpExists || t.Value == taint.Value
			effect := t.Effect == "" || string(t.Effect) == taint.Effect
			return key && value && effect
		}
		if !slices.ContainsFunc(tolerations, matches) {
			return false
		}
	}
	return true
}
