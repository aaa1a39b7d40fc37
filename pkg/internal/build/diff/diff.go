// Package diff says what a render would change, in a form that a person can review and that holds no secret.
// The effects come from package change. This one adds the lines that differ, and the words.
package diff

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Report is the difference between two outputs.
type Report struct {
	plan    change.Plan
	changes []*fileChange
	// files has the path of each file that differs, as a review output has it.
	files []string
}

// comparison is one run of Compare. It sees the node configs one machine at a time, and keeps only what differs.
type comparison struct {
	change.Comparison
	review bool
	nodes  map[string]record.Node
	// templates are the names of Cluster API's machine templates.
	templates map[string]bool
	// siblings has, for each machine, those that it may be shown against if it is new.
	siblings map[string][]sibling

	mutex    sync.Mutex
	machines map[string]machineChange
}

// Compare returns the difference between two real outputs, or two review outputs.
func Compare(before, after asset.Source, review bool) (Report, error) {
	states, err := change.NewComparison(before, after, review)
	if err != nil {
		return Report{}, err
	}
	c := newComparison(states, review)
	plan, err := states.Plan(c.observeMachine)
	if err != nil {
		return Report{}, err
	}
	was, is := states.Before.Files, states.After.Files
	changed, err := parallel.Map(changedPaths(was, is), func(name string) (*fileChange, error) {
		return c.compareFile(name, fileIn(was, name), name, fileIn(is, name))
	})
	if err != nil {
		return Report{}, err
	}
	return c.report(plan, changed), nil
}

// Empty reports whether the outputs are the same.
func (r Report) Empty() bool { return len(r.changes) == 0 }

func newComparison(states change.Comparison, review bool) *comparison {
	c := &comparison{
		Comparison: states,
		review:     review,
		nodes:      map[string]record.Node{},
		templates:  map[string]bool{},
		machines:   map[string]machineChange{},
	}
	c.siblings = c.findSiblings()
	for _, state := range []change.State{states.Before, states.After} {
		for _, node := range state.Record.Nodes() {
			c.nodes[node.Name] = node
		}
		for _, name := range templateNames(state.Files) {
			c.templates[name] = true
		}
	}
	return c
}

// templateNames returns those of Cluster API's machine templates, which end in a hash.
func templateNames(output asset.Set) []string {
	var names []string
	for name, file := range output {
		if path.Dir(name) != asset.Pools || path.Ext(name) != ".yaml" {
			continue
		}
		objects, _ := object.Parse(name, file.Data) // a file that was edited by hand names none
		for _, o := range objects {
			if strings.HasSuffix(o.ID().Kind, "MachineTemplate") {
				names = append(names, o.ID().Name)
			}
		}
	}
	return names
}

// report puts the changes in order, and shows each once, under the first file that has it. The objects come first,
// since a change to one is the source of the same change in its other forms. Machines that come or go are last.
func (c *comparison) report(plan change.Plan, changed []*fileChange) Report {
	var dirs []string
	var comingAndGoing []*fileChange
	for _, name := range slices.Sorted(maps.Keys(c.machines)) {
		m := c.machines[name]
		changed = append(changed, m.files...)
		if m.comesOrGoes {
			dirs = append(dirs, machineDir(name)+"/")
			comingAndGoing = append(comingAndGoing, m.whole...)
		}
	}
	slices.SortFunc(changed, func(a, b *fileChange) int {
		return cmp.Or(rank(a.path())-rank(b.path()), strings.Compare(a.path(), b.path()))
	})
	files := []string{}
	for _, file := range changed {
		files = append(files, file.path())
	}
	shown := slices.Concat(worthShowing(changed), comingAndGoing)
	return Report{plan: plan, changes: groupByGist(shown), files: append(files, dirs...)}
}

func rank(name string) int {
	dir, _, _ := strings.Cut(name, "/")
	return -slices.Index([]string{asset.Machines, asset.Pools, asset.Addons, asset.Manifests}, dir)
}

// worthShowing leaves out the first control-plane node's copy of the input, which changes with every edit,
// unless nothing else has changed.
func worthShowing(changed []*fileChange) []*fileChange {
	shown := slices.DeleteFunc(slices.Clone(changed), func(file *fileChange) bool { return file.isCopyOfInput })
	if len(shown) == 0 {
		return changed
	}
	return shown
}

// changedPaths returns, in order, those at which two sets of files differ.
func changedPaths(before, after asset.Set) []string {
	var changed []string
	for name, earlier := range before {
		if file, stays := after[name]; !stays || !bytes.Equal(earlier.Data, file.Data) {
			changed = append(changed, name)
		}
	}
	for name := range after {
		if _, existed := before[name]; !existed {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}
