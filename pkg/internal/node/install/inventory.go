package install

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// holdings are the paths that a host has from its config, as opposed to its own. Each of the host's own
// is copied before it becomes one of these, and comes back when it ceases to be one.
type holdings struct {
	inventory []string
	journal   installed.Journal
	// unrecorded is true if the host has no journal: it is fresh, or its first boot or release 0.1.0 set it up.
	unrecorded bool
}

func (in Installer) readHoldings(m *machine.Machine) (holdings, error) {
	inventory, err := in.Host.ReadFile(paths.Inventory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return holdings{}, err
	}
	journal, err := installed.ReadJournal(in.Host)
	if err != nil {
		return holdings{}, err
	}
	held := holdings{
		inventory:  installed.ParseInventory(inventory),
		journal:    journal,
		unrecorded: !in.Host.Exists(installed.JournalFile),
	}
	if held.unrecorded {
		held.journal.Links = in.unrecordedLinks(m, held.inventory)
	}
	return held, nil
}

func (h holdings) all() []string {
	return union(h.inventory, h.journal.Claimed, h.journal.Links, h.journal.Retired)
}

func (h holdings) has(name string) bool {
	lists := [][]string{h.inventory, h.journal.Claimed, h.journal.Links, h.journal.Retired}
	return slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, name) })
}

// isFirst is true until the host's first installation has written all its files.
func (h holdings) isFirst() bool { return len(h.inventory) == 0 }

// readHeld returns a file that the host has from its config, and nil for any other.
func (in Installer) readHeld(held holdings, name string) []byte {
	if !held.has(name) {
		return nil
	}
	data, _ := in.Host.ReadFile(name) // what cannot be read tells nothing
	return data
}

// checkComplete refuses a config that lacks a file which its own inventory lists.
// A cloud-config that was cut off between two files is still good YAML.
func checkComplete(m *machine.Machine) error {
	present := map[string]bool{}
	for _, f := range m.AllFiles() {
		present[f.Path] = true
	}
	for _, u := range m.Units {
		if u.Masked {
			present[unitPath(u.Name)] = true
		}
	}
	listed := installed.ParseInventory(m.File(paths.Inventory))
	for _, name := range append([]string{paths.IdentityFile, paths.ClusterCA, paths.Inventory}, listed...) {
		if !present[name] {
			return notOurs(name)
		}
	}
	return nil
}

func notOurs(missing string) error {
	return diag.Errorf("this is not a node config as render wrote it, or it was cut short: it has no %s", missing)
}

// union returns the names in any of the lists, sorted.
func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// except returns the names that are not among the others.
func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
