package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

type entry struct{ key, value *yaml.Node }

// entries returns the keys and values of a mapping with its merge keys applied, and
// reports a key that is written twice.
func (d *decoder) entries(r diag.Report, node *yaml.Node) []entry {
	if node = diag.Dealias(node); node.Kind != yaml.MappingNode {
		hint := ""
		if key, _, has := strings.Cut(node.Value, ":"); has && node.Style == 0 && !strings.Contains(key, " ") {
			hint = "; a key's colon needs a space after it"
		}
		r.Reject(fmt.Errorf("got %s, expected keys and values%s", describe(node), hint))
		return nil
	}
	if !d.enter(r, node) {
		return nil
	}
	defer d.leave()
	d.values += len(node.Content) / 2

	var own, merged []entry
	seen := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := diag.Dealias(node.Content[i]), node.Content[i+1]
		line, twice := seen[key.Value]
		d.text += len(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			r.NodeErrorf(key, "got %s where a key should be; is this a template that was never filled in?", describe(key))
		case key.ShortTag() == "!!merge":
			for _, source := range diag.Items(value) {
				merged = append(merged, d.entries(r, source)...)
			}
		case key.Style == 0 && diag.Typography(key.Value) != "":
			r.NodeErrorf(key, "%s", diag.Typography(key.Value))
			d.stopped = true // what is below it has probably slipped as well
		case twice:
			r.At(key.Value).NodeErrorf(key, "this key is already set on line %d; write it once", line)
		default:
			seen[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if _, overridden := seen[e.key.Value]; !overridden {
			seen[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}
