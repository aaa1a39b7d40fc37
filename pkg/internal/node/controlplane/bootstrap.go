package controlplane

import (
	"errors"
	"io/fs"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// BootstrapStarted reports whether the kubelet has been given a program's bootstrap pod.
func (p *Plane) BootstrapStarted(program string) bool {
	return p.pods.Has(Running, staticpod.BootstrapName(program))
}

// StartBootstrap gives the kubelet a program's bootstrap pod: the known-good one, or else the rendered one.
func (p *Plane) StartBootstrap(program string) error {
	rendered, err := p.pods.Read(Rendered, staticpod.BootstrapName(program))
	if err != nil {
		return err
	}
	return p.StartBootstrapWith(program, rendered)
}

// StartBootstrapWith is StartBootstrap for a caller whose rendered pod may be newer than the node's.
// If the kubelet has the chosen pod already, it is left running.
func (p *Plane) StartBootstrapWith(program string, rendered []byte) error {
	name := staticpod.BootstrapName(program)
	pod, err := p.choose(name, rendered)
	if err != nil {
		return err
	}
	now := p.machine.Clock.Now()
	running, _ := p.pods.Read(Running, name) // one that cannot be read is replaced
	file, err := restamp(pod, running, now)
	if err != nil || file == nil {
		return err
	}
	if program == staticpod.APIServer {
		p.API.Redial() // an earlier bootstrap pod may still be answering its last requests
		p.apiAnswered = false
		p.lastAction = now
	}
	p.log.Info("starting a bootstrap pod", "pod", name)
	return p.machine.WriteFile(Running.File(name), file, podMode)
}

// choose returns the version of a bootstrap pod that is most likely to work.
func (p *Plane) choose(name string, rendered []byte) ([]byte, error) {
	knownGood, err := p.pods.Read(KnownGood, name)
	if errors.Is(err, fs.ErrNotExist) {
		return rendered, nil
	}
	return knownGood, err
}

// StopBootstrap takes a program's bootstrap pod from the kubelet, if it has one.
func (p *Plane) StopBootstrap(program string) error {
	if !p.BootstrapStarted(program) {
		return nil
	}
	name := staticpod.BootstrapName(program)
	p.log.Info("stopping a bootstrap pod", "pod", name)
	if err := p.machine.Remove(Running.File(name)); err != nil {
		return err
	}
	if program != staticpod.APIServer {
		return nil
	}
	// The file goes first, or a kill could leave a server that nobody reaches and nothing stops.
	// The pod's preStop hook keeps the server up until this is done.
	address := netip.AddrPortFrom(p.Node.Addresses[0], record.APIServerPort)
	if err := p.machine.divertAPIServer(address); err != nil {
		p.log.Warn("could not divert new connections, so one may fail during the hand-over", "error", err)
	}
	p.API.Redial()
	return nil
}

// SaveKnownGood makes the bootstrap pod for a DaemonSet's template the one to start from now on.
// It reports whether that is another pod than before.
func (p *Plane) SaveKnownGood(program string, template corev1.PodTemplateSpec) (changed bool, err error) {
	pod := staticpod.Bootstrap(program, template, p.Node.Node, paths.Keys)
	files, err := staticpod.Files(pod)
	if err != nil {
		return false, err
	}
	return p.pods.saveKnownGood(pod.Name, files[staticpod.FileName(pod.Name)].Data)
}
