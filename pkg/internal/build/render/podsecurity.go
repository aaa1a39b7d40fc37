package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// isPrivileged reports whether the objects have a Namespace whose own label lets any pod in.
func isPrivileged(namespace string, objects []object.Object) bool {
	return slices.ContainsFunc(objects, func(o object.Object) bool {
		return enforcedIn(namespace, o) == config.Privileged
	})
}

// enforcedIn returns the level in an object's label if it is this Namespace, or else "".
func enforcedIn(namespace string, o object.Object) config.PodSecurityLevel {
	if o.ID() != (object.ID{Kind: "Namespace", Name: namespace}) {
		return ""
	}
	return config.PodSecurityLevel(o.Unstructured().GetLabels()[enforceLabel])
}

// checkSystemLabel refuses a label of kube-system that would keep the control plane's own pods out.
// A user's admission file may exempt that namespace, or turn the plugin off, so with one of those it cannot be told.
func checkSystemLabel(cfg *config.Config, objects []object.Object) diag.Diagnostics {
	server := cfg.ControlPlane.APIServer
	mayExempt := func(flag cmdline.Flag) bool {
		return flag.Name() == "admission-control-config-file" || config.DisablesPodSecurity(flag)
	}
	if server.PodSecurity != nil || slices.ContainsFunc(server.ExtraArgs, mayExempt) {
		return nil
	}
	for _, o := range objects {
		if level := enforcedIn(metav1.NamespaceSystem, o); level.KeepsOutHostPods() {
			return o.Origin.Errorf("the label %s=%s of kube-system would keep out the control plane's own pods; "+
				"take it away, or write warn in place of enforce", enforceLabel, level)
		}
	}
	return nil
}

// warnOfRefusedPods names the namespaces in which podSecurity keeps out a workload that needs the host, such as a pod
// network or a storage driver. The API takes such a workload, and it then waits for its pods for ever.
func warnOfRefusedPods(cfg *config.Config, objects []object.Object) {
	security := cfg.ControlPlane.APIServer.PodSecurity
	if security == nil || !security.Enforce.KeepsOutHostPods() {
		return
	}
	passedOver := security.Namespaces()
	for _, o := range objects {
		namespace := o.ID().Namespace
		if slices.Contains(passedOver, namespace) {
			continue
		}
		pod, _ := o.PodSpec()
		need := hostNeed(&pod)
		if need == "" || slices.Contains(security.ExemptRuntimeClasses, ptr.Deref(pod.RuntimeClassName, "")) {
			continue
		}
		passedOver = append(passedOver, namespace)
		if !isPrivileged(namespace, objects) {
			cfg.Source.At("controlPlane", "apiServer", "podSecurity", "enforce").Warnf(
				"this keeps out the pods of %s, which need %s; add %s to exemptNamespaces, or label it %s=privileged",
				o.ID(), need, namespace, enforceLabel)
		}
	}
}

// hostNeed returns the first thing that a pod needs of the host, or "".
func hostNeed(pod *corev1.PodSpec) string {
	isPrivileged := func(c *corev1.Container) bool {
		return c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	}
	switch {
	case pod.HostNetwork || pod.HostPID || pod.HostIPC:
		return "the host's namespaces"
	case slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }):
		return "a hostPath volume"
	case slices.ContainsFunc(staticpod.Containers(pod), isPrivileged):
		return "a privileged container"
	}
	return ""
}
