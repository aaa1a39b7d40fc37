// Package boot starts a control plane on a control-plane node. The bootstrap plane is also the
// recovery plane, so `render start` and `render guard` share what is here.
package boot

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Plane is the control plane on this control-plane node. Whoever seeds or withdraws holds the lock on host.State.
type Plane struct {
	Node record.Identity
	// API dials the node's address, where a bootstrap server answers if there is one.
	API *kube.Client
	// Own dials each program on loopback, where a bootstrap pod never answers.
	Own map[string]*kube.Client

	asKubelet *kube.Client // on loopback
	log       progress.Log
	answered  bool // since the API server was last seeded
	lastNudge time.Time
}

// NewPlane returns the plane of this control-plane node, seen with these credentials.
func NewPlane(node record.Identity, credentials kube.Credentials, log progress.Log) (*Plane, error) {
	kubelet, err := kube.Load(path.Join(paths.Keys, string(pki.Kubelet), "kubeconfig"))
	if err != nil {
		return nil, err
	}
	p := &Plane{Node: node, Own: map[string]*kube.Client{}, log: log, lastNudge: time.Now()}
	var errs [5]error
	p.API, errs[0] = credentials.Connect(node.URL(record.APIServerPort))
	p.Own[staticpod.APIServer], errs[1] = credentials.ConnectWildcard(record.APIServerPort)
	p.Own[staticpod.ControllerManager], errs[2] = credentials.ConnectLoopback(10257)
	p.Own[staticpod.Scheduler], errs[3] = credentials.ConnectLoopback(10259)
	p.asKubelet, errs[4] = kubelet.ConnectWildcard(record.APIServerPort)
	return p, errors.Join(errs[:]...)
}

// Probe asks this control-plane node's own pod of a program, never its stand-in, whether it is ready.
// An API server must also serve the kubelet, or nothing could ever replace it.
func (p *Plane) Probe(ctx context.Context, program string) error {
	if program == staticpod.ControllerManager {
		return p.Own[program].Probe(ctx, "/healthz")
	}
	if err := p.Own[program].Probe(ctx, "/readyz"); err != nil || program != staticpod.APIServer {
		return err
	}
	if err := p.asKubelet.Probe(ctx, kube.Nodes+"/"+p.Node.Name); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Absent reports whether a probe failed because nothing listens.
func Absent(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

// PodFile returns the name of a program's bootstrap pod file.
func PodFile(program string) string { return staticpod.FileName(staticpod.BootstrapPrefix + program) }

// Seeded reports whether the kubelet has a bootstrap pod for a program.
func Seeded(program string) bool {
	_, err := os.Stat(path.Join(paths.StaticPods, PodFile(program)))
	return err == nil
}

// Seed gives the kubelet a bootstrap pod: the known good one, or else rendered.
func (p *Plane) Seed(program string, rendered []byte) error {
	pod, err := os.ReadFile(path.Join(paths.KnownGoodPods, PodFile(program)))
	if errors.Is(err, fs.ErrNotExist) {
		pod = rendered
	} else if err != nil {
		return err
	}
	target := path.Join(paths.StaticPods, PodFile(program))
	seeded, _ := os.ReadFile(target)
	if pod, err = restamp(pod, seeded, time.Now()); err != nil || pod == nil {
		return err
	}
	if program == staticpod.APIServer {
		p.API.Redial() // an earlier stand-in may still be answering its last requests
		p.answered, p.lastNudge = false, time.Now()
	}
	p.log("seeding %s%s", staticpod.BootstrapPrefix, program)
	return durable.WriteFile(target, pod, 0o600)
}

// Withdraw takes a bootstrap pod away.
func (p *Plane) Withdraw(program string) error {
	if !Seeded(program) {
		return nil
	}
	p.log("withdrawing %s%s", staticpod.BootstrapPrefix, program)
	if err := durable.RemoveFile(path.Join(paths.StaticPods, PodFile(program))); err != nil || program != staticpod.APIServer {
		return err
	}
	defer p.API.Redial()
	// Only now, or a kill could leave a seeded server that nobody reaches. Its pod waits a moment before it stops.
	if err := divert(netip.AddrPortFrom(p.Node.Addresses[0], record.APIServerPort)); err != nil {
		p.log("could not divert new connections, so one may fail during the hand-over: %v", err)
	}
	return nil
}

const nudgeEvery = 30 * time.Second

// AwaitAPI returns nil once the API answers on the node's address. It is to be called
// again and again, and restarts the kubelet when that cuts one of its back-offs short:
// that of its watches, up to 50 s, when the API has just come; and that of an API server
// which crashed for want of etcd, up to 5 minutes, when etcd is there.
func (p *Plane) AwaitAPI(ctx context.Context) error {
	err := p.API.Probe(ctx, "/readyz")
	switch {
	case err == nil && !p.answered:
		p.answered = true
		if p.Probe(ctx, staticpod.APIServer) != nil {
			p.restartKubelet(ctx, "the API has come")
		}
	// With no log the image may still be on its way, and a restart would cancel that.
	case Absent(err) && time.Since(p.lastNudge) > nudgeEvery && p.lastLogLine(p.apiServerPod()) != "" && p.probeEtcd(ctx) == nil:
		p.restartKubelet(ctx, "etcd is ready but the API server is not running")
	}
	return err
}

func (p *Plane) apiServerPod() string {
	if p.Node.Hosting == record.Static {
		return staticpod.APIServer
	}
	return staticpod.BootstrapPrefix + staticpod.APIServer
}

// restartKubelet only saves time, so a failure is no more than logged.
func (p *Plane) restartKubelet(ctx context.Context, why string) {
	p.lastNudge = time.Now()
	p.log("restarting the kubelet, since %s", why)
	if output, err := exec.CommandContext(ctx, "systemctl", "try-restart", "--no-block", "kubelet.service").CombinedOutput(); err != nil {
		p.log("could not restart the kubelet: %v %s", err, bytes.TrimSpace(output))
	}
}
