package survey

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
)

// Config is one file of machines/, parsed. All the unnamed machines of a pool share theirs. It never changes.
type Config struct {
	Text     []byte
	Model    *machine.Machine
	Identity record.Identity
	Traits   change.Traits
	Renderer machine.Renderer
	// Revision stands for its files.
	Revision string

	// entries are the files and the masks that a machine has from it.
	entries map[string]Entry
	// renewed are those that the machine replaces by itself.
	renewed []string
}

// ParseConfig returns the config of a machine or a pool.
func ParseConfig(output asset.Set, name string) (*Config, error) {
	model, err := machine.In(output, name)
	if err != nil {
		return nil, err
	}
	identity, err := record.ParseIdentity(model.File(paths.IdentityFile))
	if err != nil {
		return nil, err
	}
	c := &Config{
		Model:    model,
		Identity: identity,
		Traits:   change.TraitsOf(model.Contents),
		Renderer: machine.RendererOf(model.Contents),
		entries:  map[string]Entry{},
		renewed:  change.RenewedFiles(model),
	}
	c.Text = output[path.Join(asset.Machines, c.OS().FileName(name))].Data
	for _, file := range model.AllFiles() {
		c.entries[file.Path] = Entry{Mode: file.Mode, Digest: receipt.Digest(file.Data)}
		if file.IsLink() {
			c.entries[file.Path] = linkEntry(string(file.Data))
		}
	}
	for _, unit := range model.Units {
		if unit.Masked {
			c.entries[path.Join(machine.UnitDir, unit.Name)] = linkEntry("/dev/null")
		}
	}
	delete(c.entries, paths.Hostname) // an install leaves a host its name
	c.Revision = c.revisionOf(c.entries)
	return c, nil
}

// OS returns the operating system that the config is for.
func (c *Config) OS() machine.OS { return machine.System(c.Traits.OS) }

// revisionOf is safe to show: each config has a key or a token among its files, so no other can be guessed from it.
func (c *Config) revisionOf(entries map[string]Entry) string {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !slices.Contains(c.renewed, name) {
			list = fmt.Appendf(list, "%s\x00%o %s\n", name, entries[name].Mode, entries[name].Digest)
		}
		if entries[name].WrongOwner {
			list = append(list, "another owner\n"...)
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(list))
}

// Essential are the units without which a machine does not do its job, if it has them.
var Essential = []string{"containerd.service", "kubelet.service", "render-guard.service"}

// Preparatory are the units that fetch what the essential ones run.
var Preparatory = []string{
	"render-packages.service", "kubelet-download.service", "render-image.service", "render-extract.service",
}

// Units returns those whose state tells whether the machine works.
func (c *Config) Units() []string {
	names := []string{"containerd.service"}
	for _, unit := range c.Model.Units {
		if !unit.Masked && !strings.Contains(unit.Name, "@.") {
			names = append(names, unit.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Enables reports whether the config has a unit start at boot.
func (c *Config) Enables(name string) bool {
	return slices.ContainsFunc(c.Model.Units, func(unit machine.Unit) bool {
		return unit.Name == name && unit.Enabled != nil && *unit.Enabled
	})
}

// BootstrapUnit returns the unit that bootstraps the cluster, or "" if this is not the first control-plane node.
func (c *Config) BootstrapUnit() string {
	for _, name := range []string{"render-bootstrap.service", "bootkube.service"} {
		if c.Enables(name) {
			return name
		}
	}
	return ""
}

// baseQuery is what is asked of any machine, also one that has left the config.
func baseQuery() Query {
	return Query{
		Stat: slices.Concat(paths.ClusterTraces, []string{paths.Activation, paths.Bootstrapped, paths.LastRecord}),
		Read: []string{
			paths.IdentityFile, paths.Inventory, paths.Receipt, paths.InstallJournal, paths.RebootMark,
			paths.DeployMark, paths.KubeletConfig, machine.KubeletUnit,
		},
		Units: []string{"kubelet.service"},
	}
}

func (c *Config) query() Query {
	q := baseQuery()
	q.Stat = slices.AppendSeq(q.Stat, maps.Keys(c.entries))
	q.Read = append(q.Read, machine.KubeletDownloadUnit, paths.FirstBoot)
	q.Stat = append(q.Stat, paths.FetchedCloudConfig)
	for _, file := range c.Model.Files {
		if change.SetsKernel(file.Path) { // to tell whether it loses a setting
			q.Read = append(q.Read, file.Path)
		}
	}
	q.Read = append(q.Read, c.OS().NetworkFiles(c.Model.Contents)...)
	q.Units = c.Units()
	q.Renderer = c.Renderer.Program
	if c.Traits.Role == change.ControlPlane {
		q.API = c.Identity.URL(record.APIServerPort)
	}
	return q
}

// withKeys also asks for the files that say who can log in. Among them is cloud-init's copy of the whole config.
func (c *Config) withKeys(q Query) Query {
	const home = "~"
	q.User = c.OS().User
	for _, name := range sshkeys.Paths(home) {
		if rest, atHome := strings.CutPrefix(name, home); atHome {
			q.Home = append(q.Home, rest)
		} else {
			q.Read = append(q.Read, name)
		}
	}
	return q
}
