package controlplane_test

import (
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
)

const (
	apiServer          = staticpod.APIServer
	bootstrapAPIServer = "bootstrap-kube-apiserver"
	runningAPIServer   = paths.StaticPods + "/bootstrap-kube-apiserver.yaml"
)

func TestTheKnownGoodPodIsPreferred(t *testing.T) {
	f := controlplanetest.New(t)
	plane := f.Plane(controlplanetest.Identity())
	if err := plane.StartBootstrap(apiServer); !errors.Is(err, fs.ErrNotExist) || plane.BootstrapStarted(apiServer) {
		t.Fatalf("with no pod to start: got %v", err)
	}
	for _, place := range []controlplane.Place{controlplane.Rendered, controlplane.KnownGood} {
		f.PutPod(place, bootstrapAPIServer)
		check(t, plane.StartBootstrap(apiServer))
		if text := f.Host.Text(runningAPIServer); !strings.Contains(text, "from: "+string(place)) {
			t.Errorf("want the pod of %s, got:\n%s", place, text)
		}
	}
	if err := plane.StartBootstrapWith(staticpod.Scheduler, []byte("{")); err == nil {
		t.Error("a damaged pod was started")
	}
	if got := f.Running(); got != bootstrapAPIServer {
		t.Errorf("the kubelet has %q", got)
	}
}

func TestEachStartIsAnotherPodButARerunIsNot(t *testing.T) {
	f := controlplanetest.New(t)
	plane := f.Plane(controlplanetest.Identity())
	f.PutPod(controlplane.Rendered, bootstrapAPIServer)
	start := func() string {
		f.Host.Time.Advance(time.Second)
		check(t, plane.StartBootstrap(apiServer))
		return f.Host.Text(runningAPIServer)
	}
	first := start()
	if !strings.Contains(first, "renderer/seeded-at") {
		t.Errorf("the pod has no stamp:\n%s", first)
	}
	if rerun := start(); rerun != first {
		t.Errorf("a rerun would restart the pod:\n%s", rerun)
	}
	check(t, plane.StopBootstrap(apiServer))
	if start() == first {
		t.Error("after a stop, the kubelet got the same pod again")
	}
	f.Host.Put(runningAPIServer, "{")
	if text := start(); !strings.Contains(text, "name: "+bootstrapAPIServer) {
		t.Errorf("a damaged file was left as:\n%s", text)
	}
}

func TestOnlyAStoppedAPIServerIsDiverted(t *testing.T) {
	f := controlplanetest.New(t)
	f.PutProcess(41, "kube-scheduler")
	f.PutProcess(42, "kube-apiserver")
	f.PutPod(controlplane.Running, "etcd")
	f.PutPod(controlplane.Running, "bootstrap-kube-scheduler")
	plane := f.Plane(controlplanetest.Identity())
	check(t, plane.StopBootstrap(staticpod.Scheduler))
	check(t, plane.StopBootstrap(apiServer)) // which was never started

	f.PutPod(controlplane.Running, bootstrapAPIServer)
	f.Host.FailChange(1)
	if err := plane.StopBootstrap(apiServer); !errors.Is(err, hosttest.ErrDisk) {
		t.Errorf("on a failing disk: got %v", err)
	}
	if got := f.Diverted(); len(got) > 0 {
		t.Fatalf("diverted %v, though no API server was stopped", got)
	}

	check(t, plane.StopBootstrap(apiServer))
	if got := f.Diverted(); !slices.Equal(got, []string{"42 192.0.2.10:6443"}) || f.Running() != "etcd" {
		t.Errorf("diverted %v, and left the pods %q", got, f.Running())
	}
}

func TestAFailedDiversionStillStopsThePod(t *testing.T) {
	f := controlplanetest.New(t)
	f.Machine.Divert = func(int, netip.AddrPort) error { return syscall.EPERM }
	f.PutProcess(42, "kube-apiserver")
	f.PutPod(controlplane.Running, bootstrapAPIServer)
	check(t, f.Plane(controlplanetest.Identity()).StopBootstrap(apiServer))
	if f.Running() != "" || !strings.Contains(f.Logged(), "could not divert") {
		t.Errorf("the kubelet has %q, and the log:\n%s", f.Running(), f.Logged())
	}
}

func TestASavedRevisionIsWhatStartsNext(t *testing.T) {
	f := controlplanetest.New(t)
	plane := f.Plane(controlplanetest.Identity())
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: apiServer, Command: []string{apiServer, "--v=4"}}},
	}}
	for _, want := range []bool{true, false} {
		if changed, err := plane.SaveKnownGood(apiServer, template, time.Time{}); err != nil || changed != want {
			t.Errorf("got %t, %v; want %t", changed, err, want)
		}
	}
	check(t, plane.StartBootstrapWith(apiServer, []byte("kind: Pod")))
	for _, want := range []string{"--v=4", "--bind-address=192.0.2.10"} {
		if text := f.Host.Text(runningAPIServer); !strings.Contains(text, want) {
			t.Errorf("%s is not in:\n%s", want, text)
		}
	}
}

func TestTheLockHasOneHolder(t *testing.T) {
	f := controlplanetest.New(t)
	plane := f.Plane(controlplanetest.Identity())
	unlock, err := plane.Lock(t.Context())
	check(t, err)
	if second, err := plane.TryLock(); second != nil || err != nil {
		t.Errorf("TryLock took a lock that was held, or failed: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plane.Lock(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("Lock on a lock that was held: got %v", err)
	}
	unlock()
	unlock()
	second, err := plane.TryLock()
	if second == nil {
		t.Fatalf("the lock was not given up: %v", err)
	}
	second()
	if info, err := f.Host.Lstat(paths.State); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("%s is not for root alone: %v, %v", paths.State, info, err)
	}
}
