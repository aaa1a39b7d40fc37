// Package diff says what a render would change, in a form that a person can review and that holds no secret.
// The effects come from package change. This one adds the lines that differ, and the words.
package diff

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Report is the difference between two outputs.
type Report struct {
	plan    change.Plan
	changes []*fileChange
	// files has the path of each file that differs, as a review output has it.
	files []string
}

// comparison is one run of Compare. It shows each change once, under the first file that has it.
type comparison struct {
	before, after view
	review        bool
	nodes         map[string]record.Node
	templates     map[string]bool

	changes []*fileChange
	byGist  map[string]*fileChange
}

// Compare returns the difference between two real outputs, or two review outputs.
func Compare(before, after asset.Set, review bool) (Report, error) {
	report := Report{plan: change.Between(change.NewState(before, review), change.NewState(after, review))}
	c := newComparison(before, after, review)
	report.files = c.changedFiles()
	for _, name := range c.worthShowing(report.files) {
		if err := c.add(name, c.before.file(name), name, c.after.file(name)); err != nil {
			return Report{}, err
		}
	}
	for _, machine := range union(c.before.machines, c.after.machines) {
		dir := asset.Machines + "/" + machine + "/"
		switch {
		case !c.after.has(machine):
			c.group("removed machine", &fileChange{from: dir})
		case !c.before.has(machine):
			if err := c.addMachine(machine); err != nil {
				return Report{}, err
			}
		default:
			continue
		}
		report.files = append(report.files, dir)
	}
	report.changes = c.changes
	return report, nil
}

// Empty reports whether the outputs are the same.
func (r Report) Empty() bool { return len(r.changes) == 0 }

func newComparison(before, after asset.Set, review bool) *comparison {
	if !review {
		before, after = withoutSameMachines(before, after)
	}
	c := &comparison{
		before:    newView(before, review),
		after:     newView(after, review),
		review:    review,
		nodes:     map[string]record.Node{},
		templates: map[string]bool{},
		byGist:    map[string]*fileChange{},
	}
	for _, v := range []view{c.before, c.after} {
		for _, node := range v.record.Nodes() {
			c.nodes[node.Name] = node
		}
		for _, name := range v.templateNames() {
			c.templates[name] = true
		}
	}
	return c
}

// withoutSameMachines spares the decoding of workers that have not changed, of which there may be thousands.
func withoutSameMachines(before, after asset.Set) (asset.Set, asset.Set) {
	rec, _ := record.InManifest(after[asset.Record].Data)
	before = maps.Clone(before)
	after = maps.Clone(after)
	for _, pool := range rec.Pools {
		for _, node := range pool.Nodes[min(1, len(pool.Nodes)):] { // the first is kept, to compare new ones with
			for _, extension := range []string{".ign", ".yaml"} {
				name := path.Join(asset.Machines, node.Name+extension)
				if bytes.Equal(before[name].Data, after[name].Data) {
					delete(before, name)
					delete(after, name)
				}
			}
		}
	}
	return before, after
}

// changedFiles returns the paths that differ, but for those of machines that come or go. The objects come first,
// since a change to one is the source of the same change in its other forms.
func (c *comparison) changedFiles() []string {
	changed := []string{}
	for _, name := range union(c.before.files, c.after.files) {
		machine, _, onMachine := machineOf(name)
		stays := c.before.has(machine) && c.after.has(machine)
		if (stays || !onMachine) && !same(c.before.file(name), c.after.file(name)) {
			changed = append(changed, name)
		}
	}
	slices.SortStableFunc(changed, func(a, b string) int { return rank(a) - rank(b) })
	return changed
}

func same(a, b *asset.File) bool { return a != nil && b != nil && bytes.Equal(a.Data, b.Data) }

func rank(name string) int {
	dir, _, _ := strings.Cut(name, "/")
	return -slices.Index([]string{asset.Machines, asset.Pools, asset.Addons, asset.Manifests}, dir)
}

// worthShowing leaves out the first control-plane node's copy of the input, which changes with every edit,
// unless nothing else has changed.
func (c *comparison) worthShowing(changed []string) []string {
	shown := slices.DeleteFunc(slices.Clone(changed), c.isCopyOfInput)
	if len(shown) == 0 {
		return changed
	}
	return shown
}

func (c *comparison) isCopyOfInput(name string) bool {
	_, inner, onMachine := machineOf(name)
	if !onMachine || inner != "index.txt" {
		return onMachine && change.IsCopyOfInput(strings.TrimPrefix(inner, "files"))
	}
	otherLines := func(v view) []string {
		return slices.DeleteFunc(strings.Split(string(v.files[name].Data), "\n"), func(line string) bool {
			_, file, _ := strings.Cut(line, " /")
			return change.IsCopyOfInput("/" + file)
		})
	}
	return slices.Equal(otherLines(c.before), otherLines(c.after))
}
