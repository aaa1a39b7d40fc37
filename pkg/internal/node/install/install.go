// Package install lays one node's config onto a host that is already running.
//
// An installation first makes a plan, which only reads the host: every refusal comes before the first
// change. It then writes that plan, in an order that is safe to cut short at any point. A rerun ends
// where an undisturbed run would have, with the same units to restart.
//
// Two rules hold after every step. No pod names a file that is missing. And whatever the host had at a path before
// the config took it is either there, or has a copy that comes back when the config lets go of the path.
package install

import (
	"context"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/etcd"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// Installer installs node configs on one host. All that it knows of earlier installations is on that host.
type Installer struct {
	Host host.Host
	// Build is the renderer that runs the installation. It replaces the node's, if that is another build.
	Build buildinfo.Build
	// ServerVersion asks the API server at a URL for its version. AskAPIServer is the real one.
	ServerVersion func(ctx context.Context, h host.Host, url string, ca []byte) (string, error)
	// EtcdMembers asks etcd which versions its members run. AskEtcd is the real one. If nil, only this one counts.
	EtcdMembers func(context.Context, host.Host) ([]etcd.Member, error)
	Log         progress.Log
	// Only is "", or a key of Parts.
	Only string
	// Allow has those of Permits that the user gave.
	Allow change.Permits
	// RotationChecked is true if a deploy has found the cluster ready for the config's phase of each rotation.
	RotationChecked bool
	// Source is the file that the machine was decoded from. The receipt has its digest.
	Source []byte
}

// Result says what an installation did.
type Result struct {
	Node    record.Identity
	Written int
	// Pending is true while ActivationUnit has yet to run.
	Pending bool
	// Reboot are the paths, of this installation or an earlier one, that wait for the host's next boot.
	Reboot []string
}

// Install writes the machine's files, and the unit that puts them into effect. It is safe to kill and rerun.
func (in Installer) Install(ctx context.Context, m *machine.Machine) (Result, error) {
	unlock, err := in.lock(ctx, m)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	p, err := in.plan(ctx, m)
	if err != nil {
		return Result{}, err
	}
	if err := in.write(p); err != nil {
		return Result{}, err
	}
	reboot, err := installed.RebootPending(in.Host)
	return Result{
		Node:    p.node,
		Written: len(p.names(writeFile, writeBinary)),
		Pending: in.Only == "" && in.Host.Exists(activationLink),
		Reboot:  reboot,
	}, err
}

// lock keeps the guard and other installations from changing the files between a plan and its end.
func (in Installer) lock(ctx context.Context, m *machine.Machine) (unlock func(), err error) {
	if !in.Host.Exists(installed.Dir) {
		// A host that refuses the config is not to be left with so much as the directory that is locked.
		quiet := in
		quiet.Log = func(string, ...any) {}
		if _, err := quiet.plan(ctx, m); err != nil {
			return nil, err
		}
		for _, dir := range []string{paths.State, installed.Dir} {
			if err := in.Host.MkdirAll(dir, 0o700); err != nil {
				return nil, err
			}
		}
	}
	return installed.Lock(ctx, in.Host, func() { in.Log("waiting for another install to finish") })
}

// Activate runs ActivationUnit. That works only on the host itself, and not from a container.
func (in Installer) Activate(ctx context.Context) error {
	if err := in.Host.Systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return in.Host.Systemctl(ctx, "start", ActivationUnit)
}
