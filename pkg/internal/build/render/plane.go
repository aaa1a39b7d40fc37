package render

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const systemNamespace = "kube-system"

// program is a pod of the control plane, and where the config sets its flags.
type program struct {
	name  string
	id    object.ID
	key   string
	extra func(*config.Config) []cmdline.Flag
	fixed map[string]string
}

var programs = []program{
	{
		staticpod.APIServer, daemonSet(staticpod.APIServer), "controlPlane.apiServer.extraArgs",
		apiServerArgs, config.FixedAPIServerFlags,
	},
	{
		staticpod.ControllerManager, daemonSet(staticpod.ControllerManager), "controlPlane.controllerManager.extraArgs",
		func(c *config.Config) []cmdline.Flag { return c.ControlPlane.ControllerManager.ExtraArgs }, config.FixedControllerManagerFlags,
	},
	{
		staticpod.Scheduler, daemonSet(staticpod.Scheduler), "controlPlane.scheduler.extraArgs",
		func(c *config.Config) []cmdline.Flag { return c.ControlPlane.Scheduler.ExtraArgs }, config.FixedSchedulerFlags,
	},
	{
		staticpod.Etcd, object.ID{Kind: "Pod", Namespace: systemNamespace, Name: staticpod.Etcd}, "etcd.extraArgs",
		func(c *config.Config) []cmdline.Flag { return c.Etcd.ExtraArgs }, config.FixedEtcdFlags,
	},
}

func (p program) source(cfg *config.Config) diag.Report {
	return cfg.Source.At(strings.Split(p.key, ".")...)
}

func daemonSet(name string) object.ID {
	return object.ID{Group: "apps", Kind: "DaemonSet", Namespace: systemNamespace, Name: name}
}

// pods are the control plane's pods by name.
type pods map[string]corev1.PodTemplateSpec

// decodePod returns the typed object, and the pod within it.
func decodePod(o object.Object) (runtime.Object, corev1.PodTemplateSpec, error) {
	if o.ID().Kind == "Pod" {
		pod := &corev1.Pod{}
		err := o.Decode(pod)
		return pod, corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, err
	}
	set := &appsv1.DaemonSet{}
	err := o.Decode(set)
	return set, set.Spec.Template, err
}

// addExtraArgs changes the objects in place, and returns the pods as they then are.
func addExtraArgs(objects []object.Object, cfg *config.Config) (pods, error) {
	result := pods{}
	for _, p := range programs {
		i := indexOf(objects, p.id)
		if i < 0 { // etcd is external
			continue
		}
		typed, pod, err := decodePod(objects[i])
		if err != nil {
			return nil, err
		}
		result[p.name] = pod
		var extra []cmdline.Flag
		for _, flag := range p.extra(cfg) {
			extra = append(extra, cmdline.Flag(staticpod.Literal(string(flag))))
		}
		if len(extra) == 0 {
			continue
		}
		main := staticpod.Main(p.name, &pod.Spec)                                                                // pod shares its containers with typed
		if slices.ContainsFunc(extra, func(f cmdline.Flag) bool { return f.Name() == "authorization-config" }) { // which takes its place
			main.Command = slices.DeleteFunc(main.Command, func(arg string) bool { return strings.HasPrefix(arg, "--authorization-mode=") })
		}
		main.Command = cmdline.Override(main.Command, extra)
		if objects[i], err = object.From(typed); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// takePods checks the control plane against what it was before overlays, and
// returns its pods and the objects that go to the API.
func takePods(objects []object.Object, before pods, cfg *config.Config) ([]object.Object, pods, error) {
	after := pods{}
	var diagnostics diag.Diagnostics
	for _, p := range programs {
		if _, runs := before[p.name]; !runs {
			continue
		}
		i := indexOf(objects, p.id)
		_, pod, err := decodePod(objects[i])
		if err != nil {
			return nil, nil, err
		}
		for _, problem := range p.problems(before[p.name].Spec, pod.Spec, cfg) {
			diagnostics = append(diagnostics, cmp.Or(objects[i].Origin, p.source(cfg).Position()).Errorf("%s: %s", p.id, problem)...)
		}
		after[p.name] = pod
		if p.name == staticpod.Etcd || cfg.ControlPlane.Hosting == record.Static {
			objects = slices.Delete(objects, i, i+1)
		}
	}
	return objects, after, diagnostics.Err()
}

// bootstrap returns the files of a control-plane node's bootstrap pods, with their keys from the directory keys.
func (ps pods) bootstrap(node record.Node, keys string) (asset.Set, error) {
	var derived []*corev1.Pod
	for _, name := range staticpod.Plane {
		derived = append(derived, staticpod.Bootstrap(name, ps[name], node, keys))
	}
	return staticpod.Files(derived...)
}

// static returns the files of the named pods, as one node runs them.
func (ps pods) static(node record.Node, names ...string) (asset.Set, error) {
	var derived []*corev1.Pod
	for _, name := range names {
		derived = append(derived, staticpod.Static(name, ps[name], node))
	}
	return staticpod.Files(derived...)
}
