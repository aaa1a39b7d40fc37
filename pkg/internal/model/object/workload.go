package object

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// templateKeys has, for each built-in kind that makes pods, where their metadata and spec are.
var templateKeys = map[schema.GroupKind][]string{
	{Kind: "Pod"}:                        {},
	{Kind: "ReplicationController"}:      {"spec", "template"},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template"},
}

// PodSpec returns the spec of the pods that the object makes, and its field. That is nil if the object makes none,
// or if the spec has a value of a wrong type.
func (o Object) PodSpec() (corev1.PodSpec, *field.Path) {
	template, makesPods := templateKeys[o.GroupVersionKind().GroupKind()]
	if !makesPods {
		return corev1.PodSpec{}, nil
	}
	keys := slices.Concat(template, []string{"spec"})
	spec, ok := Part[corev1.PodSpec](o, keys...)
	if !ok {
		return corev1.PodSpec{}, nil
	}
	return spec, pathOf(keys)
}

func (f *Findings) checkWorkload() {
	pod, at := f.PodSpec()
	if at == nil {
		return
	}
	id := f.ID()
	if template := templateKeys[f.GroupVersionKind().GroupKind()]; len(template) > 0 {
		f.checkLabelsAndAnnotations(slices.Concat(template, []string{"metadata"})...)
	}
	if id.Group == "apps" {
		f.checkOwnSelector()
	}
	if id.Kind == "CronJob" {
		f.checkSchedule()
	}
	f.checkRestartPolicy(at.Child("restartPolicy"), pod.RestartPolicy)
	f.checkPod(at, &pod)
}

// checkOwnSelector checks that a workload selects the pods that it makes.
func (f *Findings) checkOwnSelector() {
	at := field.NewPath("spec", "selector")
	written, ok := Part[metav1.LabelSelector](f.Object, "spec", "selector")
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if !ok || err != nil { // other checks say why
		return
	}
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		f.Errorf(at, "a %s needs a selector; give it matchLabels, with the labels of spec.template", f.ID().Kind)
	}
	has := labels.Set(textsAt(f.Value("spec", "template", "metadata"), "labels"))
	for _, requirement := range requirements {
		if !requirement.Matches(has) {
			f.Errorf(field.NewPath("spec", "template", "metadata", "labels"),
				"its pods lack the label %s, by which it selects them", requirement.String())
		}
	}
}

// checkSchedule only counts the fields, since the usual mistake is one for seconds.
func (f *Findings) checkSchedule() {
	const cronFields = 5
	at := field.NewPath("spec", "schedule")
	schedule := TextAt(f.content, "spec", "schedule")
	switch {
	case strings.Contains(schedule, "TZ="):
		f.Errorf(at, "%q names a time zone; move that to spec.timeZone", schedule)
	case !strings.HasPrefix(schedule, "@") && len(strings.Fields(schedule)) != cronFields:
		f.Errorf(at, "expected five fields, from the minute to the day of the week, found %q", schedule)
	}
}

func (f *Findings) checkRestartPolicy(at *field.Path, policy corev1.RestartPolicy) {
	switch id := f.ID(); {
	case id.Kind == "Pod":
		oneOf(f, at, policy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	case id.Group != "batch":
		oneOf(f, at, policy, corev1.RestartPolicyAlways)
	case policy == "":
		f.Errorf(at, "the default is Always, with which a Job would never end; set it to Never or OnFailure")
	default:
		oneOf(f, at, policy, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	}
}
