package kube_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	// runningPod takes a name, a node, and more metadata.
	runningPod = `{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default, %[3]s},
  spec: {nodeName: %[2]s, volumes: [{name: cache, emptyDir: {}}]},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
	ofWeb = `labels: {app: web},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]`
	ofAgent = "ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}]"
	// webBudget takes the number of disruptions that it allows.
	webBudget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: default},
  spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: %d}}`
)

// drainW1 gives up after a minute. It returns what was logged.
func drainW1(t *testing.T, server *kubetest.Server, unmanaged bool) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var mutex sync.Mutex
	var said strings.Builder
	log := func(format string, args ...any) {
		mutex.Lock()
		defer mutex.Unlock()
		said.WriteString(fmt.Sprintf(format, args...) + "\n")
	}
	err := server.Client().Drain(ctx, kube.Drain{Node: "w1", Unmanaged: unmanaged, Log: log})
	if slices.ContainsFunc(server.Requests(), func(r kubetest.Request) bool { return r.Verb == kubetest.Delete }) {
		t.Error("a pod was deleted, which passes over its budget")
	}
	return said.String(), err
}

func podsLeft(server *kubetest.Server) []string {
	var names []string
	for _, pod := range kubetest.Read[corev1.PodList](server, kube.PodsIn("default")).Items {
		names = append(names, pod.Name)
	}
	return names
}

func TestDrainEvictsOnlyWhatComesBackElsewhere(t *testing.T) {
	server := kubetest.New(t)
	server.SetYAML(
		"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: default}}",
		fmt.Sprintf(runningPod, "agent", "w1", ofAgent),
		fmt.Sprintf(runningPod, "by-hand", "w1", ""),
		fmt.Sprintf(runningPod, "static", "w1", "annotations: {kubernetes.io/config.mirror: a}"),
		fmt.Sprintf(runningPod, "web-1", "w1", ofWeb),
		fmt.Sprintf(runningPod, "web-2", "w2", ofWeb),
	)
	said, err := drainW1(t, server, false)
	check(t, err)
	wantEqual(t, "pods", podsLeft(server), []string{"agent", "by-hand", "static", "web-2"})
	wantEqual(t, "log", said,
		"leaving the pod default/by-hand where it is, since nothing would bring it back\nevicting default/web-1\n")

	_, err = drainW1(t, server, true)
	check(t, err)
	wantEqual(t, "pods of a node that goes", podsLeft(server), []string{"agent", "static", "web-2"})

	said, err = drainW1(t, server, true)
	check(t, err)
	wantEqual(t, "log of an empty node", said, "")
}

func TestDrainNamesAFewOfManyPods(t *testing.T) {
	server := kubetest.New(t)
	for _, name := range strings.Fields("a b c d e f g") {
		server.SetYAML(fmt.Sprintf(runningPod, name, "w1", ofWeb))
	}
	said, err := drainW1(t, server, false)
	check(t, err)
	wantEqual(t, "log", said, "evicting 7 pods, among them default/a, default/b, default/c, default/d, default/e\n")
	wantEqual(t, "pods", podsLeft(server), nil)
}

func TestDrainWaitsForABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := kubetest.New(t)
		server.SetYAML(
			fmt.Sprintf(webBudget, 1),
			fmt.Sprintf(runningPod, "web-1", "w1", ofWeb),
			fmt.Sprintf(runningPod, "web-2", "w1", ofWeb),
		)
		said, err := drainW1(t, server, false)
		if err == nil || !strings.Contains(err.Error(), "disruption budget") {
			t.Errorf("got %v, want the budget as the reason", err)
		}
		wantEqual(t, "pods", len(podsLeft(server)), 1)
		wantEqual(t, "refusals in the log", strings.Count(said, "disruption budget"), 1)

		time.AfterFunc(30*time.Second, func() { server.SetYAML(fmt.Sprintf(webBudget, 1)) })
		_, err = drainW1(t, server, false)
		check(t, err)
		wantEqual(t, "pods once the budget allows it", podsLeft(server), nil)
	})
}

func TestDrainFailsWithTheServer(t *testing.T) {
	for _, verb := range []kubetest.Verb{kubetest.List, kubetest.Create} {
		server := kubetest.New(t)
		server.SetYAML(fmt.Sprintf(runningPod, "web-1", "w1", ofWeb))
		failure := kubetest.Failure{Code: http.StatusInternalServerError, Message: "no leader"}
		server.Fail(1, failure, func(r kubetest.Request) bool { return r.Verb == verb })
		if _, err := drainW1(t, server, false); err == nil || !strings.Contains(err.Error(), "no leader") {
			t.Errorf("%s: got %v", verb, err)
		}
	}
}
