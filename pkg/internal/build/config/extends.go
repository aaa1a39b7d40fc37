package config

// How a config is laid over its bases. This works on nodes, before anything is decoded, so that each value keeps
// its file and line, and so that false and 0 can be told from a key that was left out.
//
//   - Mappings merge by key, and the lists in itemKeys by that key. All else is replaced.
//   - {} and [] are values like any other, so they replace.
//   - A key with nothing after it inherits. In labels and the like it is empty text, as it is without extends.
//   - null or ~ takes a key away.
//
// Nothing here refuses a value. What is wrong stays in the tree, for the decoder to report.

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

// itemKeys has the items of the lists that merge, and the key by which each is known.
var itemKeys = map[reflect.Type]string{
	reflect.TypeFor[Pool]():   "name",
	reflect.TypeFor[File]():   "path",
	reflect.TypeFor[Unit]():   "name",
	reflect.TypeFor[Dropin](): "name",
}

// indivisible are written as mappings, and replaced whole: {file: a} and {secretFile: b} do not add up.
var indivisible = []reflect.Type{reflect.TypeFor[*Text](), reflect.TypeFor[*Merged](), reflect.TypeFor[Dropin]()}

// untyped stands for the type of another program's settings, and of the value of an unknown key.
var untyped = reflect.TypeFor[any]()

// laySheets returns the config that sheets make, each laid over those before it. The lowest means what it does alone.
func laySheets(sheets []sheet) *yaml.Node {
	root := sheets[0].root
	for _, top := range sheets[1:] {
		root = layMapping(top.source, root, top.root, reflect.TypeFor[Config]())
	}
	return root
}

// lay returns top laid over base, for a value of type t. Base is nil if there is none. R is on the file of top.
func lay(r diag.Report, base, top *yaml.Node, t reflect.Type) *yaml.Node {
	switch {
	case isEmptyCollection(top) || yamldoc.IsNull(top):
		return top
	case t == reflect.TypeFor[Platform]():
		return layPlatform(r, base, top)
	case t.Kind() == reflect.Slice:
		return layList(r, base, top, t.Elem())
	case top.Kind != yaml.MappingNode || slices.Contains(indivisible, t):
		return top
	case isMisshapen(base, t):
		return base
	}
	return layMapping(r, base, top, t)
}

// isMisshapen reports whether a base has a list or a text where keys belong. Merging would drop it without a word.
func isMisshapen(base *yaml.Node, t reflect.Type) bool {
	if base == nil || base.Kind == yaml.MappingNode || yamldoc.IsNull(base) {
		return false
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	hasFields := t.Kind() == reflect.Struct && len(yamldoc.Fields(t)) > 0
	return hasFields || t.Kind() == reflect.Map || t == reflect.TypeFor[Kubelet]()
}

func layMapping(r diag.Report, base, top *yaml.Node, t reflect.Type) *yaml.Node {
	entries := entriesOf(base)
	index := map[string]int{}
	for i, e := range entries {
		index[e.Key.Value] = i
	}
	for _, e := range entriesOf(top) {
		if i, inBase := index[e.Key.Value]; inBase {
			entries[i] = layEntry(r.At(e.Key.Value), entries[i], e, t)
		} else {
			entries = append(entries, layEntry(r.At(e.Key.Value), yamldoc.Entry{}, e, t))
		}
	}
	return withEntries(top, entries)
}

// layEntry lays one key of a mapping of type parent. An Entry with no Key is one that is absent.
func layEntry(r diag.Report, base, top yamldoc.Entry, parent reflect.Type) yamldoc.Entry {
	t, known := typeOfKey(parent, top.Key.Value)
	holdsAnyText := parent.Kind() == reflect.Map && t.Kind() == reflect.String
	switch {
	case !known, isBlank(top.Value) && holdsAnyText:
		return top
	case isBlank(top.Value):
		return cmp.Or(base, top)
	case isTakenBack(top.Value):
		// A base may be written for other configs too, which do have the key.
		if base.Key == nil && r.IncludedFrom() == "" {
			r.Warnf("null takes back what the bases set, and they have nothing here; remove the key")
		}
		return yamldoc.Entry{}
	}
	if endsOptOut(base, top, parent) {
		r.Warnf("a base has this empty, which keeps out what machineDefaults has; with these entries, that comes back")
	}
	value := lay(r, base.Value, top.Value, t)
	if value == base.Value {
		return base // with its own key, at which an error may point
	}
	lostItsKeys := isEmptyCollection(value) && !isEmptyCollection(top.Value)
	if lostItsKeys && !isSwitch(t) {
		return yamldoc.Entry{} // a {} would also clear what a pool has from machineDefaults
	}
	return yamldoc.Entry{Key: top.Key, Value: value}
}

// endsOptOut reports whether a config fills a group's machine setting that a base has cleared, and whose layers merge.
func endsOptOut(base, top yamldoc.Entry, parent reflect.Type) bool {
	groups := []reflect.Type{reflect.TypeFor[Pool](), reflect.TypeFor[ControlPlane](), reflect.TypeFor[Etcd]()}
	merging := []string{"containerd", "disks", "files", "kubelet", "labels", "units"}
	isFilled := base.Value != nil && isEmptyCollection(base.Value) && !isEmptyCollection(top.Value)
	return isFilled && slices.Contains(groups, parent) && slices.Contains(merging, top.Key.Value)
}

// isSwitch reports whether a mapping turns something on by being there, as etcd.backup does. An empty bond does not.
func isSwitch(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t != reflect.TypeFor[*Bond]()
}

// typeOfKey returns the type of a key's value, and false if the parent has no such key.
func typeOfKey(parent reflect.Type, key string) (reflect.Type, bool) {
	if parent.Kind() == reflect.Pointer {
		parent = parent.Elem()
	}
	switch {
	case parent.Kind() == reflect.Map && parent.Elem() != reflect.TypeFor[json.RawMessage]():
		return parent.Elem(), true
	case parent.Kind() != reflect.Struct || parent == reflect.TypeFor[Kubelet]():
		return untyped, true
	}
	field, known := yamldoc.Fields(parent)[key]
	return cmp.Or(field.Type, untyped), known
}

// layList keeps the order of base, and adds the new items of top after it. One value may stand for either list.
func layList(r diag.Report, base, top *yaml.Node, item reflect.Type) *yaml.Node {
	key, merges := itemKeys[item]
	if !merges && top.Kind != yaml.SequenceNode {
		return lay(r, nil, top, item)
	}
	var items []*yaml.Node
	if merges && base != nil && !yamldoc.IsNull(base) {
		items = slices.Clone(diag.Items(base))
	}
	index := map[string]int{}
	for i, below := range slices.Backward(items) {
		index[textAt(below, key)] = i
	}
	delete(index, "")
	for i, above := range diag.Items(top) {
		name := textAt(above, key)
		if at, inBase := index[name]; inBase {
			items[at] = lay(r.Index(i), items[at], above, item)
			delete(index, name) // a second item of that name stays one, and is reported
		} else {
			items = append(items, lay(r.Index(i), nil, above, item))
		}
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Line: top.Line, Column: top.Column, Content: items}
}

// layPlatform merges the keys of one platform, and lets another replace it. A name alone keeps the base's keys.
func layPlatform(r diag.Report, base, top *yaml.Node) *yaml.Node {
	above := chosenPlatform(top)
	if above.Key == nil {
		return top
	}
	below := chosenPlatform(base)
	isSame := below.Key != nil && strings.EqualFold(below.Key.Value, above.Key.Value)
	hasNoKeys := above.Value == nil || isBlank(above.Value)
	switch {
	case isSame && hasNoKeys:
		return base
	case above.Value == nil:
		return top
	case !isSame:
		below.Value = nil
	}
	t, _ := typeOfKey(reflect.TypeFor[platform.Site](), strings.ToLower(above.Key.Value))
	above.Value = lay(r.At(above.Key.Value), below.Value, above.Value, t)
	if above.Value == below.Value {
		return base
	}
	return withEntries(top, []yamldoc.Entry{above})
}

// chosenPlatform returns a platform's name and its keys, if it has any. It has no Key unless the node names just one.
func chosenPlatform(node *yaml.Node) yamldoc.Entry {
	if node != nil && node.Kind == yaml.ScalarNode {
		return yamldoc.Entry{Key: node}
	}
	entries := entriesOf(node)
	if len(entries) > 1 { // as in {aws: null, libvirt: {}}
		entries = slices.DeleteFunc(entries, func(e yamldoc.Entry) bool { return isTakenBack(e.Value) })
	}
	if len(entries) == 1 {
		return entries[0]
	}
	return yamldoc.Entry{}
}
