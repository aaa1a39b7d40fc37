// Package install lays one node's config onto a host that is already running.
//
// An installation first makes a plan, which only reads the host: every refusal comes before the first
// change. It then writes that plan, in an order that is safe to cut short at any point. A rerun ends
// where an undisturbed run would have, with the same units to restart.
package install

import (
	"context"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Installer installs node configs on one host. All that it knows of earlier installations is on that host.
type Installer struct {
	Host host.Host
	// Build is the renderer that runs the installation. It replaces the node's, if that is another build.
	Build buildinfo.Build
	// ServerVersion asks the API server at a URL for its version. AskAPIServer is the real one.
	ServerVersion func(ctx context.Context, url string, ca []byte) (string, error)
	Log           progress.Log
	// Only is "", or a key of Parts.
	Only string
	// Allow has those of Permits that the user gave.
	Allow change.Permits
	// Source is the file that the machine was decoded from. The receipt has its digest.
	Source []byte
}

// Result says what an installation did.
type Result struct {
	Node    record.Identity
	Written int
	// Pending is true while ActivationUnit has yet to run.
	Pending bool
}

// Install writes the machine's files, and the unit that puts them into effect. It is safe to kill and rerun.
func (in Installer) Install(ctx context.Context, m *machine.Machine) (Result, error) {
	p, err := in.plan(ctx, m)
	if err != nil {
		return Result{}, err
	}
	if err := in.write(p); err != nil {
		return Result{}, err
	}
	result := Result{Node: p.node, Written: len(p.files), Pending: in.Only == "" && in.Host.Exists(activationLink)}
	if p.binary != nil {
		result.Written++
	}
	return result, nil
}

// Activate runs ActivationUnit. That works only on the host itself, and not from a container.
func (in Installer) Activate(ctx context.Context) error {
	if err := in.Host.Systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return in.Host.Systemctl(ctx, "start", ActivationUnit)
}
