package controlplane_test

import (
	"errors"
	"io/fs"
	"slices"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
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

func TestReplaceStatic(t *testing.T) {
	f := controlplanetest.New(t)
	pods := controlplane.Pods{Host: f.Host.Host}
	_, err := pods.ReplaceStatic("etcd", []byte("new"), 0o600)
	if !errors.Is(err, fs.ErrNotExist) || f.Running() != "" {
		t.Fatalf("for a pod that the node does not run: got %v, and the pods %q", err, f.Running())
	}
	f.PutPod(controlplane.Running, "etcd")
	for _, step := range []struct {
		what    string
		mode    fs.FileMode
		changed bool
	}{
		{"other contents", 0o644, true},
		{"the same again", 0o644, false},
		{"another mode", 0o600, true},
	} {
		changed, err := pods.ReplaceStatic("etcd", []byte("new"), step.mode)
		check(t, err)
		if written := len(f.Host.TakeChanges()) > 0; changed != step.changed || written != step.changed {
			t.Errorf("%s: changed is %t, and written %t", step.what, changed, written)
		}
	}
	f.Host.FailChange(1)
	changed, err := pods.ReplaceStatic("etcd", []byte("newer"), 0o600)
	if changed || !errors.Is(err, hosttest.ErrDisk) {
		t.Errorf("on a failing disk: got %t, %v", changed, err)
	}
	if text, err := pods.Read(controlplane.Running, "etcd"); err != nil || string(text) != "new" {
		t.Errorf("the pod is %q, %v", text, err)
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
