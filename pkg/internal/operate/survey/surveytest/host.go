package surveytest

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Build is the id of the renderer that a healthy host runs.
const Build = "source-test"

// Host is all that a machine could report. A probe gets only the part that it asks for, as from a real one.
type Host struct{ survey.Report }

// Bare returns a host that has no config.
func Bare() *Host {
	return &Host{survey.Report{
		Arch:     "amd64",
		Boot:     "boot-1",
		Uptime:   time.Hour,
		Entries:  map[string]survey.Entry{},
		Files:    sshkeys.Files{},
		Units:    map[string]survey.Unit{},
		Programs: map[string]survey.Program{},
	}}
}

// Healthy returns a host on which a config has been installed, and works.
func Healthy(config *survey.Config) *Host {
	h := Bare()
	h.Arch = config.Traits.Arch
	h.Build = Build
	installed := receipt.Receipt{Config: receipt.Digest(config.Text), Files: map[string]receipt.Digests{}}
	for _, file := range config.Model.AllFiles() {
		digest := receipt.Digest(file.Data)
		h.Files[file.Path] = sshkeys.File{Data: file.Data}
		h.Entries[file.Path] = survey.Entry{Mode: file.Mode, Digest: digest}
		installed.Files[file.Path] = receipt.Digests{Rendered: digest, Written: digest}
	}
	h.putReceipt(installed)
	for _, unit := range config.Model.Units {
		if unit.Masked {
			link := survey.Entry{Mode: fs.ModeSymlink, Digest: receipt.Digest(nil)}
			h.Entries[path.Join(machine.UnitDir, unit.Name)] = link
		}
	}
	for _, name := range config.Units() {
		h.Units[name] = survey.Unit{Active: "active", Sub: "running"}
	}
	if config.Identity.Etcd {
		h.Put(paths.EtcdMember, "")
		h.Programs[staticpod.Etcd] = survey.Program{}
	}
	if config.Traits.Role == change.ControlPlane {
		h.Put(paths.LastRecord, "")
		for _, name := range staticpod.Plane {
			h.Programs[name] = survey.Program{}
		}
	}
	return h
}

// Put writes a file, as someone would by hand. One that is there keeps its mode.
func (h *Host) Put(name, text string) {
	entry, exists := h.Entries[name]
	if !exists {
		entry.Mode = 0o644
	}
	entry.Digest = receipt.Digest([]byte(text))
	h.Entries[name] = entry
	h.Files[name] = sshkeys.File{Data: []byte(text)}
}

// Delete removes a file.
func (h *Host) Delete(name string) {
	delete(h.Entries, name)
	delete(h.Files, name)
}

// Install writes a file as an installation does: it was rendered as one text, and adapted to the host as the other.
func (h *Host) Install(name, rendered, written string) {
	h.Put(name, written)
	installed, _ := receipt.Parse(h.Files.Read(paths.Receipt)) // Healthy wrote it
	installed.Config = "another"
	installed.Files[name] = receipt.Digests{
		Rendered: receipt.Digest([]byte(rendered)),
		Written:  receipt.Digest([]byte(written)),
	}
	h.putReceipt(installed)
}

func (h *Host) putReceipt(installed receipt.Receipt) {
	text, _ := yaml.Marshal(installed) // it has only strings
	h.Put(paths.Receipt, string(text))
}

func (h *Host) answer(query survey.Query) *survey.Report {
	r := h.Report
	r.Entries = maps.Clone(r.Entries)
	r.Files = maps.Clone(r.Files)
	r.Units = maps.Clone(r.Units)
	inventory := strings.Split(string(h.Files.Read(paths.Inventory)), "\n")
	maps.DeleteFunc(r.Entries, func(name string, _ survey.Entry) bool {
		return !slices.Contains(query.Stat, name) && !slices.Contains(inventory, name)
	})
	maps.DeleteFunc(r.Files, func(name string, _ sshkeys.File) bool {
		isCertificate := path.Ext(name) == ".crt" || strings.HasSuffix(name, "-current.pem")
		atHome := slices.Contains(query.Home, strings.TrimPrefix(name, "/home/"+query.User))
		return !isCertificate && !atHome && !slices.Contains(query.Read, name)
	})
	maps.DeleteFunc(r.Units, func(name string, unit survey.Unit) bool {
		return !slices.Contains(query.Units, name) && unit.Active != "failed" && unit.Active != "activating"
	})
	return &r
}
