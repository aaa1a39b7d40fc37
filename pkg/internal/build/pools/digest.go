package pools

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// The types below are the encoding that a template's name hashes. It is frozen: any change to a key, to the order of
// the keys, or to null for an empty list would replace every machine of every pool at the next upgrade. That is why
// it does not use the types of package machine. A new field must be omitted where a config does not use it.
type (
	frozenMachine struct {
		Dirs  []frozenDir  `json:"Folders"`
		Files []frozenFile `json:"Files"`
		Units []frozenUnit `json:"Units"`
		Users []frozenUser `json:"Users"`
	}
	frozenDir struct {
		Path string `json:"Path"`
		Mode uint32 `json:"Mode"`
	}
	frozenFile struct {
		Path string `json:"Path"`
		Mode uint32 `json:"Mode"`
		Data []byte `json:"Data"`
	}
	frozenUnit struct {
		Name     string         `json:"Name"`
		Contents string         `json:"Contents"`
		Enabled  *bool          `json:"Enabled"`
		Masked   bool           `json:"Masked"`
		Dropins  []frozenDropin `json:"Dropins"`
	}
	frozenDropin struct {
		Name     string `json:"Name"`
		Contents string `json:"Contents"`
	}
	frozenUser struct {
		Name    string   `json:"Name"`
		SSHKeys []string `json:"SSHKeys"`
	}
)

// Digest stands for a pool's node config in the names of its templates.
//
// m must be built with placeholders for the cluster's keys, so that no renewal or new token replaces a machine.
// The user's own secrets do count, but only as seals, which are keyed hashes: a template's name is public.
func Digest(m *machine.Machine, seals []string) ([]byte, error) {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(freeze(m)); err != nil {
		return nil, err
	}
	for _, seal := range seals {
		sum.Write([]byte(seal))
	}
	return sum.Sum(nil), nil
}

func freeze(m *machine.Machine) frozenMachine {
	var frozen frozenMachine
	for _, d := range m.Dirs {
		frozen.Dirs = append(frozen.Dirs, frozenDir{Path: d.Path, Mode: uint32(d.Mode)})
	}
	for _, f := range m.Files {
		frozen.Files = append(frozen.Files, frozenFile{Path: f.Path, Mode: uint32(f.Mode), Data: f.Data})
	}
	for _, u := range m.Units {
		unit := frozenUnit{Name: u.Name, Contents: u.Contents, Enabled: u.Enabled, Masked: u.Masked}
		for _, d := range u.Dropins {
			unit.Dropins = append(unit.Dropins, frozenDropin{Name: d.Name, Contents: d.Contents})
		}
		frozen.Units = append(frozen.Units, unit)
	}
	for _, u := range m.Users {
		frozen.Users = append(frozen.Users, frozenUser{Name: u.Name, SSHKeys: u.SSHKeys})
	}
	return frozen
}
