package controlplane_test

import (
	"slices"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachPlaceListsItsOwnPods(t *testing.T) {
	f := controlplanetest.New(t)
	f.PutPod(controlplane.Running, "etcd")
	f.PutPod(controlplane.Running, "bootstrap-kube-scheduler")
	f.PutPod(controlplane.Running, ".hidden")
	f.Host.Put(paths.StaticPods+"/README", "")
	f.Host.Put(paths.StaticPods+"/directory.yaml/file", "")
	f.PutPod(controlplane.Rendered, "bootstrap-kube-apiserver")
	pods := controlplane.Pods{Host: f.Host.Host}
	for place, want := range map[controlplane.Place][]string{
		controlplane.Running:   {"bootstrap-kube-scheduler", "etcd"},
		controlplane.Rendered:  {"bootstrap-kube-apiserver"},
		controlplane.KnownGood: nil,
	} {
		if got, err := pods.Names(place); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", place, got, err, want)
		}
		if has := pods.Has(place, "etcd"); has != slices.Contains(want, "etcd") {
			t.Errorf("%s: Has says %t of etcd", place, has)
		}
	}
}

func TestSpecsHasEveryPodThatRunsOrMayBeStarted(t *testing.T) {
	f := controlplanetest.New(t)
	for file, container := range map[string]string{
		controlplane.Running.File("a"):   "running",
		controlplane.Rendered.File("a"):  "rendered",
		controlplane.KnownGood.File("a"): "known-good",
		paths.StaticPods + "/own.json":   "own",
		paths.StaticPods + "/.swap":      "hidden",
	} {
		f.Host.Put(file, "{kind: Pod, spec: {containers: [{name: "+container+"}]}}")
	}
	specs, err := controlplane.Pods{Host: f.Host.Host}.Specs()
	check(t, err)
	var got []string
	for _, spec := range specs {
		got = append(got, spec.Containers[0].Name)
	}
	if want := []string{"running", "own", "rendered", "known-good"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
