package yamldoc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Entry is one key of a mapping, and its value.
type Entry struct{ Key, Value *yaml.Node }

// Entries returns the entries of a mapping, with its merge keys applied. It reports a key that is written twice.
func (d *Decoder) Entries(r diag.Report, node *yaml.Node) []Entry {
	node = diag.Dealias(node)
	if node.Kind != yaml.MappingNode {
		r.Reject(notAMapping(node))
		return nil
	}
	if !d.Enter(r, node) {
		return nil
	}
	defer d.Leave()
	d.used.Values += len(node.Content) / 2

	var entries, merged []Entry
	keys := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := diag.Dealias(pair[0]), pair[1]
		first, repeated := keys[key.Value]
		d.used.Text += len(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			r.NodeErrorf(key, "got %s where a key should be; is this a template that was never filled in?",
				describe(key))
		case key.ShortTag() == "!!merge":
			for _, source := range diag.Items(value) {
				merged = append(merged, d.Entries(r, source)...)
			}
		case repeated:
			r.At(key.Value).NodeErrorf(key, "this key is already set on line %d; write it once",
				r.NodePosition(first).Line)
		default:
			keys[key.Value] = key
			entries = append(entries, Entry{key, value})
			d.notePasted(r.At(key.Value), key)
		}
	}
	for _, e := range merged {
		if _, overridden := keys[e.Key.Value]; !overridden {
			keys[e.Key.Value] = e.Key
			entries = append(entries, e)
		}
	}
	return entries
}

func notAMapping(node *yaml.Node) error {
	key, _, hasColon := strings.Cut(node.Value, ":")
	looksLikeEntry := hasColon && node.Style == 0 && !strings.Contains(key, " ")
	if looksLikeEntry {
		return fmt.Errorf("got %s, expected keys and values; a key's colon needs a space after it", describe(node))
	}
	return fmt.Errorf("got %s, expected keys and values", describe(node))
}

// RejectKey reports an entry whose key a struct type does not have.
func (d *Decoder) RejectKey(r diag.Report, e Entry, parent reflect.Type) {
	known := slices.Sorted(maps.Keys(Fields(parent)))
	hint := diag.Typography(e.Key.Value)
	switch {
	case r.Full():
	case hint != "" && e.Key.Style == 0:
		r.KeyErrorf(e.Key, "%s", hint)
		d.stopped = true // the lines below have probably lost their place as well
	case d.UnknownKey != nil:
		d.UnknownKey(r, e, known)
	default:
		ReportUnknownKey(r, e, known, nil)
	}
}

// maxListed is the most keys that a message offers at once.
const maxListed = 20

// ReportUnknownKey records an unknown key, with the likeliest fix. Known holds the keys that are valid
// here, and places holds the paths, if any, under which this key is valid.
func ReportUnknownKey(r diag.Report, e Entry, known, places []string) {
	key := e.Key.Value
	hint := diag.Suggest(key, known)
	switch {
	case hint != "":
	case len(places) > 0:
		hint = "; it belongs under " + strings.Join(places, " or ")
	case strings.Contains(key, ":"):
		hint = "; put a space after the colon"
	case e.Value.Anchor != "" && e.Value.Kind != yaml.ScalarNode:
		hint = "; put an anchor where its value is first used"
	case len(known) > 0 && len(known) <= maxListed:
		hint = "; the keys here are " + strings.Join(known, ", ")
	}
	r.At(key).KeyErrorf(e.Key, "unknown key%s", hint)
}

var fieldCache sync.Map // reflect.Type to map[string]reflect.StructField

// Fields returns the fields of a struct by their keys, embedded ones included. Callers must not change the map.
func Fields(t reflect.Type) map[string]reflect.StructField {
	cached, _ := fieldCache.Load(t)
	if fields, ok := cached.(map[string]reflect.StructField); ok {
		return fields
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			fields[key] = field
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
