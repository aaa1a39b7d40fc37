package render

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// uninitialized is on every node of a cloud until its controller manager has seen the node.
var uninitialized = config.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: "NoSchedule"}

// checkTolerations finds a workload that the cluster cannot do without, and that taints would keep from running.
func checkTolerations(objects []object.Object, c *cluster.Cluster) diag.Diagnostics {
	var diagnostics diag.Diagnostics
	for _, name := range append([]string{"cloud-controller-manager", "cloud-node-manager"}, staticpod.Plane...) {
		i := indexOf(objects, daemonSet(name))
		if i < 0 || c.Hosting == record.Static && slices.Contains(staticpod.Plane, name) {
			continue
		}
		tolerations := tolerationsOf(objects[i])
		if c.Config.Platform.Cloud() != nil && !tolerates(tolerations, uninitialized) {
			diagnostics = append(diagnostics, objects[i].Origin.Errorf("%s must tolerate %s, or it waits for itself to take that taint off", daemonSet(name), uninitialized.Key)...)
		}
		for _, m := range c.Machines[:len(c.ControlPlaneNodes)] {
			if slices.Contains(staticpod.Plane, name) && !tolerates(tolerations, m.Settings.Taints...) {
				diagnostics = append(diagnostics, objects[i].Origin.Errorf("%s must tolerate the control-plane nodes' taints", daemonSet(name))...)
			}
		}
	}
	if i := indexOf(objects, object.ID{Group: "apps", Kind: "Deployment", Namespace: systemNamespace, Name: "coredns"}); i >= 0 {
		tolerations := tolerationsOf(objects[i])
		if !slices.ContainsFunc(c.Machines, func(m cluster.Machine) bool { return m.Joins() && tolerates(tolerations, m.Settings.Taints...) }) {
			c.Config.Source.At("machineDefaults", "taints").Warnf("every node has a taint that CoreDNS does not tolerate, so there will be no DNS; leave a pool open, or add the toleration with an overlay")
		}
	}
	return diagnostics
}

func tolerationsOf(workload object.Object) (tolerations []corev1.Toleration) {
	list, _, _ := unstructured.NestedFieldNoCopy(workload.Unstructured().Object, "spec", "template", "spec", "tolerations")
	text, _ := json.Marshal(list)
	_ = json.Unmarshal(text, &tolerations) // object.Check reports a wrong field
	return tolerations
}

func tolerates(tolerations []corev1.Toleration, taints ...config.Taint) bool {
	for _, taint := range taints {
		if taint.Effect != string(corev1.TaintEffectPreferNoSchedule) && !slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
			return (t.Key == "" || t.Key == taint.Key) && (t.Operator == corev1.TolerationOpExists || t.Value == taint.Value) && (t.Effect == "" || string(t.Effect) == taint.Effect)
		}) {
			return false
		}
	}
	return true
}
