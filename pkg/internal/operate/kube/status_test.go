package kube_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	check(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func TestPodProblem(t *testing.T) {
	const (
		crashed = `{terminated: {exitCode: 2, message: "starting\nbad flag\n"}}`
		backOff = "{waiting: {reason: BackOff, message: later}}"
	)
	for _, test := range []struct{ container, want string }{
		{"state: {}", "the pod p is not Ready: pending"},
		{"state: " + backOff, "the pod p cannot start: BackOff: later"},
		{"state: " + backOff + ", lastState: " + crashed, "the pod p has crashed: a ended with status 2: bad flag"},
	} {
		status := "{phase: Pending, containerStatuses: [{name: a, " + test.container + "}]}"
		pod := decode[corev1.Pod](t, "{metadata: {name: p}, status: "+status+"}")
		wantEqual(t, test.container, kube.PodProblem(&pod).Error(), test.want)
	}
	pod := decode[corev1.Pod](t, `
status:
  initContainerStatuses:
    - {name: done, state: {terminated: {exitCode: 0}}}
    - {name: recovered, ready: true, lastState: {terminated: {exitCode: 1}}}
    - {name: first, state: {terminated: {exitCode: 3, message: why}}}
  containerStatuses:
    - {name: second, state: {terminated: {exitCode: 4}}}
`)
	wantEqual(t, "of several containers", kube.PodProblem(&pod).Detail, "first ended with status 3: why")
}

func TestPodOfPassesOverOtherOwnersAndDeletedPods(t *testing.T) {
	pods := decode[[]corev1.Pod](t, `
- metadata: {name: of-a-job, ownerReferences: [{kind: Job, name: a}]}
- metadata: {name: of-another, ownerReferences: [{kind: DaemonSet, name: b}]}
- metadata: {name: leaving, ownerReferences: [{kind: DaemonSet, name: a}], deletionTimestamp: "2026-01-01T00:00:00Z"}
- metadata: {name: wanted, ownerReferences: [{kind: DaemonSet, name: a}]}
`)
	wantEqual(t, "the pod", kube.PodOf(pods, "a").Name, "wanted")
	wantEqual(t, "with no such pod", kube.PodOf(pods[:3], "a"), nil)
}

func TestOnlyTheReadyConditionCounts(t *testing.T) {
	for conditions, want := range map[string]bool{
		"":                              false,
		"{type: Other, status: 'True'}": false,
		"{type: Other, status: 'True'}, {type: Ready, status: 'False'}": false,
		"{type: Other, status: 'False'}, {type: Ready, status: 'True'}": true,
	} {
		text := "status: {conditions: [" + conditions + "]}"
		wantEqual(t, "a pod with "+text, kube.PodReady(decode[*corev1.Pod](t, text)), want)
		ready := kube.NodeReady(decode[corev1.Node](t, text))
		wantEqual(t, "a node with "+text, ready.Status == corev1.ConditionTrue, want)
	}
}
