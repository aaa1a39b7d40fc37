package kube_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	// nodeW1 takes its labels and its spec.
	nodeW1 = "{apiVersion: v1, kind: Node, metadata: {name: w1, labels: {%s}}, spec: {%s}}"
	pathW1 = kube.Nodes + "/w1"
)

func TestEditNodeKeepsFieldsThatItDoesNotKnow(t *testing.T) {
	server := kubetest.New(t)
	server.SetYAML(fmt.Sprintf(nodeW1, "a: x, b: x", "ofALaterMinor: true, unschedulable: true"))
	check(t, server.Client().EditNode(t.Context(), "w1", func(node *corev1.Node) {
		node.Spec.Unschedulable = false
		node.Labels["c"] = "z"
		delete(node.Labels, "a")
	}))
	wantEqual(t, "labels", kubetest.Read[corev1.Node](server, pathW1).Labels, map[string]string{"b": "x", "c": "z"})
	spec := kubetest.Read[struct{ Spec map[string]bool }](server, pathW1).Spec
	wantEqual(t, "spec", spec, map[string]bool{"ofALaterMinor": true})
}

func TestEditNodeWritesNothingForNoChange(t *testing.T) {
	server := kubetest.New(t)
	server.SetYAML(fmt.Sprintf(nodeW1, "a: x", ""))
	check(t, server.Client().EditNode(t.Context(), "w1", func(node *corev1.Node) { node.Labels["a"] = "x" }))
	wantEqual(t, "wrote", slices.ContainsFunc(server.Requests(), kubetest.Request.Writes), false)
}

func TestEditNodeDoesNotOverwriteSomeoneElse(t *testing.T) {
	server := kubetest.New(t)
	server.SetYAML(fmt.Sprintf(nodeW1, "", ""))
	err := server.Client().EditNode(t.Context(), "w1", func(node *corev1.Node) {
		server.SetYAML(fmt.Sprintf(nodeW1, "", "taints: [{key: theirs, effect: NoSchedule}]"))
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "ours", Effect: corev1.TaintEffectNoSchedule})
	})
	wantEqual(t, "conflict", apierrors.IsConflict(err), true)
	wantEqual(t, "taint", kubetest.Read[corev1.Node](server, pathW1).Spec.Taints[0].Key, "theirs")
}

func TestANodeThatIsGone(t *testing.T) {
	server := kubetest.New(t)
	server.SetYAML(fmt.Sprintf(nodeW1, "", ""))
	client := server.Client()
	check(t, client.DeleteNode(t.Context(), "w1"))
	wantEqual(t, "there", server.Has(pathW1), false)
	check(t, client.DeleteNode(t.Context(), "w1"))
	err := client.EditNode(t.Context(), "w1", func(*corev1.Node) { t.Error("it was edited") })
	wantEqual(t, "not found", apierrors.IsNotFound(err), true)
}
