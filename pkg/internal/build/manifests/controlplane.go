package manifests

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const systemNamespace = "kube-system"

// podsByProgram has a pod for each program of the control plane that the cluster runs.
type podsByProgram = map[string]corev1.PodTemplateSpec

func daemonSet(name string) object.ID {
	return object.ID{Group: "apps", Kind: "DaemonSet", Namespace: systemNamespace, Name: name}
}

// idOf returns the object that holds a program's pod, as overlays see it.
func idOf(program string) object.ID {
	if program == staticpod.Etcd {
		return object.ID{Kind: "Pod", Namespace: systemNamespace, Name: staticpod.Etcd}
	}
	return daemonSet(program)
}

// PodsArePatched reports whether an overlay of the user's has changed a pod of the control plane.
func (s *Set) PodsArePatched() bool {
	for program := range s.Pods {
		if s.patched[indexOf(s.patched, idOf(program))].IsUsers() {
			return true
		}
	}
	return false
}

// decodePod returns the typed object, and the pod within it. The two share their containers.
func decodePod(o object.Object) (k8sruntime.Object, corev1.PodTemplateSpec, error) {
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
func addExtraArgs(objects []object.Object, c *cluster.Cluster) (podsByProgram, error) {
	result := podsByProgram{}
	for _, program := range c.Programs {
		i := indexOf(objects, idOf(program.Name))
		if i < 0 { // etcd is external
			continue
		}
		typed, pod, err := decodePod(objects[i])
		if err != nil {
			return nil, err
		}
		result[program.Name] = pod
		if len(program.KeyArgs)+len(program.ExtraArgs) == 0 {
			continue
		}
		main := staticpod.Main(program.Name, &pod.Spec)
		overrideFlags(main, program.KeyArgs)
		overrideFlags(main, withoutFixed(program, pod, c))
		objects[i], err = object.From(typed)
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

func overrideFlags(container *corev1.Container, flags []cmdline.Flag) {
	var literal []cmdline.Flag
	for _, flag := range flags {
		literal = append(literal, cmdline.Flag(staticpod.Literal(string(flag))))
		if flag.Name() == "authorization-config" { // the API server refuses the two together
			container.Command = slices.DeleteFunc(container.Command, func(arg string) bool {
				return strings.HasPrefix(arg, "--authorization-mode=")
			})
		}
	}
	container.Command = cmdline.Override(container.Command, literal)
}

// takePods checks the control plane against what it was before the user's overlays. It returns the objects that go
// to the API, which are all but the static pods, and the control plane's pods.
func takePods(
	objects []object.Object, before podsByProgram, c *cluster.Cluster,
) ([]object.Object, podsByProgram, error) {
	after := podsByProgram{}
	all := slices.Clone(objects)
	var diagnostics diag.Diagnostics
	for _, program := range c.Programs {
		builtin, runs := before[program.Name]
		if !runs {
			continue
		}
		id := idOf(program.Name)
		i := indexOf(objects, id)
		_, pod, err := decodePod(objects[i])
		if err != nil {
			return nil, nil, err
		}
		diagnostics = append(diagnostics, checkFlags(program, builtin.Spec, pod.Spec, objects[i], all, c)...)
		problems := podProblems(program, builtin.Spec, pod.Spec)
		if _, err := staticpod.BootstrapRequests(pod); err != nil {
			problems = append(problems, err.Error())
		}
		for _, field := range objects[i].SecretFields() {
			problems = append(problems, field+" is copied from a Secret, and a control-plane pod is not kept secret; "+
				"put the value on the nodes with files and a secretFile")
		}
		for _, problem := range problems {
			at := cmp.Or(objects[i].Origin, program.Source.Position())
			diagnostics = append(diagnostics, at.Errorf("%s: %s", id, problem)...)
		}
		after[program.Name] = pod
		if program.Name == staticpod.Etcd || c.Hosting == record.Static {
			objects = slices.Delete(objects, i, i+1)
		}
	}
	return objects, after, diagnostics.Err()
}
