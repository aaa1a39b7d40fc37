package config

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// decoder fills Go values from YAML nodes. It differs from the library's own in
// that scalars keep their text, every fault is reported with its path, and one
// value may stand for a list.
type decoder struct {
	values, text, depth int
	stopped             bool
	texts               []*Text // those that name a file
}

// nodeDecoder is a type whose YAML form is more than a scalar or a plain struct.
type nodeDecoder interface {
	decodeNode(d *decoder, r diag.Report, node *yaml.Node)
}

// decodeDocument fills c, and reports whether enough was read for checks to make sense.
func decodeDocument(r diag.Report, root *yaml.Node, c *Config) bool {
	d := &decoder{}
	d.decode(r, root, reflect.ValueOf(c).Elem())
	c.texts = d.texts
	return !d.stopped && !r.Rejected()
}

// enter counts one more value, and returns false once a limit is passed. A true
// result is paired with leave.
func (d *decoder) enter(r diag.Report, node *yaml.Node) bool {
	d.values, d.text = d.values+1, d.text+len(diag.Dealias(node).Value)
	switch {
	case d.stopped || r.Full():
		d.stopped = true
	case d.text > maxText:
		d.stopped = true
		r.Errorf("the config holds more than the limit of %d MiB of text once its aliases are expanded", maxText>>20)
	case d.values > maxValues:
		d.stopped = true
		r.Errorf("the config holds more than the limit of %d values once its aliases are expanded", maxValues)
	case d.depth >= maxDepth:
		d.stopped = true
		r.Errorf("the config nests deeper than the limit of %d levels; does an alias refer to itself?", maxDepth)
	default:
		d.depth++
	}
	return !d.stopped
}

func (d *decoder) leave() { d.depth-- }

func (d *decoder) decode(r diag.Report, node *yaml.Node, into reflect.Value) {
	if node = diag.Dealias(node); isNull(node) || !d.enter(r, node) {
		return
	}
	defer d.leave()
	if !strings.HasPrefix(node.ShortTag(), "!!") || node.ShortTag() == "!!binary" {
		r.Reject(errors.New("this starts with a YAML tag, and none is supported; if the ! is part of the text, put the value in quotes"))
		return
	}
	if !wellTyped(r, node) {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch target := into.Addr().Interface().(type) {
	case nodeDecoder:
		target.decodeNode(d, r, node)
		return
	case *settings.Values:
		*target = d.settings(r, d.entries(r, node), nil)
		return
	case chooser:
		if chosen := ""; isScalar(r, node) {
			reject(r, choose(&chosen, []byte(node.Value), target.Choices()...))
			into.SetString(chosen)
		}
		return
	case encoding.TextUnmarshaler:
		if isScalar(r, node) {
			reject(r, target.UnmarshalText([]byte(node.Value)))
		}
		return
	}
	switch into.Kind() {
	case reflect.Struct:
		d.decodeStruct(r, node, into)
	case reflect.Map:
		d.decodeMap(r, node, into)
	case reflect.Slice:
		d.decodeList(r, node, into)
	default:
		if isScalar(r, node) {
			reject(r, decodeScalar(node.Value, into))
		}
	}
}

func (d *decoder) decodeStruct(r diag.Report, node *yaml.Node, into reflect.Value) {
	fields := fieldsOf(into.Type())
	for _, e := range d.entries(r, node) {
		if field, ok := fields[e.key.Value]; r.Full() {
			return
		} else if ok {
			d.decode(r.At(e.key.Value), e.value, into.FieldByIndex(field.Index))
		} else {
			unknownKey(r, e, slices.Sorted(maps.Keys(fields)))
		}
	}
}

func (d *decoder) decodeMap(r diag.Report, node *yaml.Node, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, e := range d.entries(r, node) {
		at := r.At(e.key.Value)
		key, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		d.decode(at, e.key, key)
		switch null := diag.Dealias(e.value); {
		case !isNull(null):
			d.decode(at, e.value, value)
		case value.Type() == reflect.TypeFor[string]():
			value.SetString(null.Value)
		default:
			at.Reject(errors.New("the value is missing"))
		}
		into.SetMapIndex(key, value)
	}
}

// bytesPerValue makes a large item, such as a node, count as several.
const bytesPerValue = 200

func (d *decoder) decodeList(r diag.Report, node *yaml.Node, into reflect.Value) {
	items := diag.Items(node)
	if d.values += len(items) * int(into.Type().Elem().Size()) / bytesPerValue; !d.enter(r, node) {
		return
	}
	d.leave()
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if d.stopped {
			return
		}
		setSource(into.Index(i), r.Index(i))
		if isNull(diag.Dealias(item)) {
			r.Index(i).Reject(errors.New("this item is empty"))
		}
		d.decode(r.Index(i), item, into.Index(i))
	}
}

// setSource tells a list item where it was written, if it has a field for that.
func setSource(item reflect.Value, r diag.Report) {
	if located, ok := item.Addr().Interface().(interface{ setSource(diag.Report) }); ok {
		located.setSource(r)
	}
}

// located is embedded in list items that are checked after they have left their list.
type located struct {
	Source diag.Report `json:"-"`
}

func (l *located) setSource(r diag.Report) { l.Source = r }

func decodeScalar(text string, into reflect.Value) error {
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		if !ok {
			return fmt.Errorf("got %q, expected true or false", text)
		}
		into.SetBool(value)
	case into.CanInt():
		value, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("got %q, expected a whole number", text)
		}
		into.SetInt(value)
	case into.CanUint():
		value, err := strconv.ParseUint(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("got %q, expected a whole number that is not negative", text)
		}
		into.SetUint(value)
	case into.CanFloat():
		value, err := strconv.ParseFloat(text, into.Type().Bits())
		if err != nil || value-value != 0 { // NaN and the infinities have no JSON form
			return fmt.Errorf("got %q, expected a number", text)
		}
		into.SetFloat(value)
	}
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// wellTyped refuses plain text in which a word processor has replaced YAML's own syntax.
func wellTyped(r diag.Report, node *yaml.Node) bool {
	problem := diag.Typography(node.Value)
	if node.Style == 0 && problem != "" {
		r.Reject(errors.New(problem))
	}
	return node.Style != 0 || problem == ""
}

func isScalar(r diag.Report, node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode {
		r.Reject(fmt.Errorf("got %s, expected a single value", describe(node)))
	}
	return node.Kind == yaml.ScalarNode
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "keys and values"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}

func reject(r diag.Report, err error) {
	if err != nil {
		r.Reject(err)
	}
}

var fieldCache sync.Map // reflect.Type to map[string]reflect.StructField

// fieldsOf returns the fields of a struct by their keys, embedded ones included.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	cached, _ := fieldCache.Load(t)
	if fields, ok := cached.(map[string]reflect.StructField); ok {
		return fields
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
