package machine

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/ignition/v2/config/validate"
)

// Ignition returns the machine as a config of spec 3.4.0, the newest that every
// supported OS release reads. What Ignition would even warn of is an error.
func (m *Machine) Ignition() ([]byte, error) {
	cfg := m.ignition()
	if report := validate.ValidateWithContext(cfg, nil); len(report.Entries) > 0 {
		entry := report.Entries[0]
		return nil, fmt.Errorf("not a valid Ignition config: %s at %s", entry.Message, entry.Context)
	}
	text, err := json.Marshal(cfg)
	return append(text, '\n'), err
}

// Check returns what Ignition has to say against a unit, in words that hold nothing of its contents.
func (u Unit) Check() error {
	cfg := (&Machine{Units: []Unit{u}}).ignition()
	if report := validate.ValidateWithContext(cfg, nil); len(report.Entries) > 0 {
		return errors.New(report.Entries[0].Message)
	}
	return nil
}

func (m *Machine) ignition() types.Config {
	cfg := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	for _, f := range m.Folders {
		cfg.Storage.Directories = append(cfg.Storage.Directories, types.Directory{
			Node:               types.Node{Path: f.Path},
			DirectoryEmbedded1: types.DirectoryEmbedded1{Mode: new(int(f.Mode))},
		})
	}
	for _, f := range m.Files {
		source := "data:;base64," + base64.StdEncoding.EncodeToString(f.Data)
		cfg.Storage.Files = append(cfg.Storage.Files, types.File{
			Node:          types.Node{Path: f.Path, Overwrite: new(true)},
			FileEmbedded1: types.FileEmbedded1{Mode: new(int(f.Mode)), Contents: types.Resource{Source: &source}},
		})
	}
	for _, u := range m.Units {
		unit := types.Unit{Name: u.Name, Enabled: u.Enabled, Contents: ifSet(u.Contents), Mask: ifSet(u.Masked)}
		for _, d := range u.Dropins {
			unit.Dropins = append(unit.Dropins, types.Dropin{Name: d.Name, Contents: &d.Contents})
		}
		cfg.Systemd.Units = append(cfg.Systemd.Units, unit)
	}
	for _, u := range m.Users {
		user := types.PasswdUser{Name: u.Name}
		for _, key := range u.SSHKeys {
			user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
		}
		cfg.Passwd.Users = append(cfg.Passwd.Users, user)
	}
	return cfg
}

func ifSet[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
