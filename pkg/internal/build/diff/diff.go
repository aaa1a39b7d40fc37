package diff

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Report is the difference between two outputs.
type Report struct {
	effects []effect
	changes []*fileChange
}

// fileChange is one file's hunks, and the other files in which the same lines change.
type fileChange struct {
	from, to, hunks string
	alsoIn          []string
}

type comparison struct {
	before, after view
	review        bool
	nodes         map[string]record.Node

	report Report
	byKey  map[string]*fileChange
	// changed has the paths that differ, but for those of machines that come or go.
	changed []string
}

// Compare returns the difference between two real outputs, or two review outputs.
func Compare(before, after asset.Set, review bool) (Report, error) {
	c := &comparison{review: review, byKey: map[string]*fileChange{}, nodes: map[string]record.Node{}}
	if !review {
		before, after = withoutSameMachines(before, after)
	}
	c.before, c.after = newView(before, review), newView(after, review)
	for _, node := range slices.Concat(c.before.record.Nodes(), c.after.record.Nodes()) {
		c.nodes[node.Name] = node
	}
	was, is := c.before.machines(), c.after.machines()
	names := union(c.before.files, c.after.files)
	// The objects first: a change to one is the source of the same change in its other forms.
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range names {
		machine, _, onMachine := machineOf(name)
		if onMachine && (was[machine] == nil || is[machine] == nil) {
			continue
		}
		if old, now := fileAt(c.before, name), fileAt(c.after, name); old == nil || now == nil || !bytes.Equal(old.Data, now.Data) {
			c.changed = append(c.changed, name)
		}
	}
	// The first control-plane node's copy of the input changes with every edit, so it shows only if nothing else does.
	listed := slices.DeleteFunc(slices.Clone(c.changed), c.isCopyOfInput)
	if len(listed) == 0 {
		listed = c.changed
	}
	for _, name := range listed {
		if err := c.add(name, fileAt(c.before, name), name, fileAt(c.after, name)); err != nil {
			return Report{}, err
		}
	}
	for _, machine := range union(was, is) {
		if err := c.addMachine(machine, was, is); err != nil {
			return Report{}, err
		}
	}
	c.summarize(was, is)
	return c.report, nil
}

// withoutSameMachines spares the decoding of workers that have not changed, of which there may be thousands.
func withoutSameMachines(before, after asset.Set) (asset.Set, asset.Set) {
	rec, _ := record.InManifest(after[asset.Record].Data)
	before, after = maps.Clone(before), maps.Clone(after)
	for _, pool := range rec.Pools {
		for _, node := range pool.Nodes[min(1, len(pool.Nodes)):] { // the first is kept, to compare new ones with
			for _, extension := range []string{".ign", ".yaml"} {
				if name := path.Join(asset.Machines, node.Name+extension); bytes.Equal(before[name].Data, after[name].Data) {
					delete(before, name)
					delete(after, name)
				}
			}
		}
	}
	return before, after
}

func rank(name string) int {
	folder, _, _ := strings.Cut(name, "/")
	return -slices.Index([]string{asset.Machines, asset.Pools, asset.Addons, asset.Manifests}, folder)
}

func fileAt(v view, name string) *asset.File {
	if file, present := v.files[name]; present {
		return &file
	}
	return nil
}

// addMachine shows a new machine by how it differs from one like it, and a removed one by its name.
func (c *comparison) addMachine(machine string, was, is map[string][]string) error {
	folder := asset.Machines + "/" + machine + "/"
	if is[machine] == nil {
		c.group("removed machine", &fileChange{from: folder})
	}
	if was[machine] != nil || is[machine] == nil {
		return nil
	}
	like := c.sibling(machine, was, is)
	inners := slices.Concat(is[machine], is[like])
	slices.Sort(inners)
	for _, inner := range slices.Compact(inners) {
		from := path.Join(asset.Machines, like, inner)
		old, now := fileAt(c.after, from), fileAt(c.after, folder+inner)
		if like == "" {
			old = nil
		}
		if now == nil || old != nil && bytes.Equal(old.Data, now.Data) {
			continue
		}
		if err := c.add(from, old, folder+inner, now); err != nil {
			return err
		}
	}
	return nil
}

// sibling returns a machine of the same role that is in both outputs, or "".
func (c *comparison) sibling(machine string, was, is map[string][]string) string {
	rec := c.after.record
	names := func(nodes []record.Node) (all []string) {
		for _, node := range nodes {
			all = append(all, node.Name)
		}
		return all
	}
	masters := names(rec.ControlPlaneNodes)
	slices.Reverse(masters) // the first is unlike the others
	groups, pools := [][]string{masters, names(rec.Etcd)}, []string{}
	for _, pool := range rec.Pools {
		if members := append(names(pool.Nodes), pool.Name); slices.Contains(members, machine) {
			pools = append(members, pools...)
		} else {
			pools = append(pools, pool.Name)
		}
	}
	for _, group := range append(groups, pools) {
		if i := slices.IndexFunc(group, func(name string) bool { return was[name] != nil && is[name] != nil }); i >= 0 && slices.Contains(group, machine) {
			return group[i]
		}
	}
	return ""
}

const contextLines = 2

func (c *comparison) add(from string, before *asset.File, to string, after *asset.File) error {
	if after == nil {
		c.group("removed "+path.Base(from), &fileChange{from: from})
		return nil
	}
	if before == nil {
		from = ""
	}
	old, now := c.shown(to, before, after)
	if before != nil && old == now { // what differs is not for showing, as with a certificate's key
		now += "<changed in what is not shown>\n"
	}
	unified, err := udiff.ToUnified("a", "b", old, udiff.Lines(old, now), contextLines)
	hunks := strings.TrimPrefix(unified, "--- a\n+++ b\n")
	c.group(c.gist(to, hunks), &fileChange{from: from, to: to, hunks: hunks})
	return err
}

// varying is what differs between two places of one change: the hash in a template's name, and the time of day.
var varying = regexp.MustCompile(`\S+-[0-9a-f]{10}\b|T[\d:]{8}Z`)

// gist is the same for two files in which the same lines change, each with its machine's own name and addresses.
func (c *comparison) gist(name, hunks string) string {
	var key strings.Builder
	for line := range strings.Lines(hunks) {
		if line[0] == '+' || line[0] == '-' {
			key.WriteString(line[:1] + strings.TrimLeft(line[1:], " "))
		}
	}
	machine, _, _ := machineOf(name)
	own := []string{"\x00", "\x00"}
	for _, word := range append(record.Strings(c.nodes[machine].Addresses), cmp.Or(machine, "\x00")) {
		own = append(own, word, "\x00")
	}
	return varying.ReplaceAllString(strings.NewReplacer(own...).Replace(key.String()), "")
}

func (c *comparison) group(key string, next *fileChange) {
	if first, seen := c.byKey[key]; seen {
		first.alsoIn = append(first.alsoIn, cmp.Or(next.to, next.from))
		return
	}
	c.byKey[key], c.report.changes = next, append(c.report.changes, next)
}

// Empty reports whether the outputs are the same.
func (r Report) Empty() bool { return len(r.changes) == 0 }
