package controlplane

import (
	"net/netip"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// BootstrapStarted reports whether the kubelet has been given a program's bootstrap pod.
func (p *Plane) BootstrapStarted(program string) bool {
	return p.pods.Has(Running, staticpod.BootstrapName(program))
}

// BootstrapEnded reports whether a program's bootstrap pod is stopped, and its process has ended too.
func (p *Plane) BootstrapEnded(program string) bool {
	processes := p.machine.processesOf(program, staticpod.BootstrapFlag(program, p.Node.Node))
	return !p.BootstrapStarted(program) && len(processes) == 0
}

// StartBootstrap gives the kubelet the version of a program's bootstrap pod that is most likely to work.
func (p *Plane) StartBootstrap(program string) error { return p.StartBootstrapWith(program, nil) }

// StartBootstrapWith is StartBootstrap for a caller whose rendered pod may be newer than the node's.
// If the kubelet has the chosen pod already, it is left running.
func (p *Plane) StartBootstrapWith(program string, rendered []byte) error {
	all, err := p.candidates(program, rendered)
	if err != nil {
		return err
	}
	p.givenPods[program] = rendered
	delete(p.turns, program)
	return p.start(program, all[0])
}

func (p *Plane) start(program string, c candidate) error {
	name := staticpod.BootstrapName(program)
	running, _ := p.pods.Read(Running, name) // one that cannot be read is replaced
	if isStartOf(c.pod, running) {
		return nil
	}
	now := p.machine.Clock.Now()
	file, err := stamped(c.pod, now.UTC().Format(time.RFC3339Nano))
	if err != nil {
		return err
	}
	if program == staticpod.APIServer {
		p.API.Redial() // an earlier bootstrap pod may still be answering its last requests
		p.apiAnswered = false
		p.lastAction = now
	}
	p.log.Info("starting a bootstrap pod", "pod", name, "source", c.source)
	return p.machine.WriteFile(Running.File(name), file, podMode)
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
