package install

import (
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// write carries out a plan, and stops at the first failure. Every change goes through the Host.
func (in Installer) write(p plan) error {
	if p.activation != nil {
		if err := in.writeActivation(p.activation); err != nil {
			return err
		}
	}
	for _, r := range p.removals {
		if err := in.remove(r); err != nil {
			return err
		}
	}
	for _, dir := range p.dirs {
		if err := in.Host.MkdirAll(dir.Path, dir.Mode); err != nil {
			return err
		}
	}
	for _, f := range p.files {
		if err := in.writeFile(f); err != nil {
			return err
		}
	}
	if p.binary != nil {
		in.Log("replacing %s, which is another build of this version", p.binary.Path)
		if err := in.Host.WriteFile(p.binary.Path, p.binary.Data, p.binary.Mode); err != nil {
			return err
		}
	}
	for _, l := range p.links {
		if err := in.writeLink(l); err != nil {
			return err
		}
	}
	return nil
}

// writeActivation writes the unit and enables it, so that it runs at the next boot at the latest.
func (in Installer) writeActivation(a *activation) error {
	text, err := a.unit()
	if err != nil {
		return err
	}
	if err := in.Host.WriteFile(activationPath, text, 0o644); err != nil {
		return err
	}
	enable := link{name: activationLink, target: activationPath}
	if in.hasLink(enable) {
		return nil
	}
	return in.writeLink(enable)
}

func (in Installer) remove(r removal) error {
	if r.original == nil {
		in.Log("removing %s", r.name)
		return in.Host.Remove(r.name)
	}
	in.Log("restoring the host's own %s", r.name)
	return in.Host.WriteFile(r.name, r.original.Data, r.original.Mode)
}

func (in Installer) writeFile(f machine.File) error {
	if err := in.backUp(f.Path); err != nil {
		return err
	}
	return in.Host.WriteFile(f.Path, f.Data, f.Mode)
}

func (in Installer) writeLink(l link) error {
	if in.Host.Exists(l.name) {
		if err := in.backUp(l.name); err != nil {
			return err
		}
		if err := in.Host.Remove(l.name); err != nil {
			return err
		}
	}
	return in.Host.Symlink(l.name, l.target)
}
