package yamldoc

import (
	"encoding"
	"errors"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Decoder fills Go values from the nodes of one document, by their JSON tags. Unlike the library's decoder,
// it keeps the text of scalars, reports every error with its path, and takes one value for a list of one.
// A null leaves a value as it was. Once a limit is passed, the Decoder stops and reads nothing more.
type Decoder struct {
	// Subject is what messages call the document, such as "the config".
	Subject string
	Limits  Limits
	// Custom, if set, is offered each value first, and returns true if it has decoded it.
	Custom func(r diag.Report, node *yaml.Node, into reflect.Value) bool
	// UnknownKey, if set, reports a key that a struct lacks, in place of ReportUnknownKey.
	UnknownKey func(r diag.Report, e Entry, known []string)

	used    Limits
	stopped bool
	pasted  []pastedText
}

// Limits bound a document once its aliases are expanded.
type Limits struct {
	Values int
	Text   int // in bytes
	Depth  int
}

// Located is embedded in a list item that needs to know where it was written. The Decoder sets Source.
type Located struct {
	Source diag.Report `json:"-"`
}

func (l *Located) setSource(r diag.Report) { l.Source = r }

// Stopped reports whether the Decoder gave up before the end of the document.
func (d *Decoder) Stopped() bool { return d.stopped }

// Enter counts a node against the limits, and returns false once one is passed. After true, call Leave.
func (d *Decoder) Enter(r diag.Report, node *yaml.Node) bool {
	d.used.Values++
	d.used.Text += len(diag.Dealias(node).Value)
	switch {
	case d.stopped || r.Full():
	case d.used.Text > d.Limits.Text:
		r.Errorf("%s holds more than the limit of %d MiB of text once its aliases are expanded",
			d.Subject, d.Limits.Text>>20)
	case d.used.Values > d.Limits.Values:
		r.Errorf("%s holds more than the limit of %d values once its aliases are expanded", d.Subject, d.Limits.Values)
	case d.used.Depth >= d.Limits.Depth:
		r.Errorf("%s nests deeper than the limit of %d levels; does an alias refer to itself?",
			d.Subject, d.Limits.Depth)
	default:
		d.used.Depth++
		d.notePasted(r, diag.Dealias(node))
		return true
	}
	d.stopped = true
	return false
}

// Leave ends the level that Enter began.
func (d *Decoder) Leave() { d.used.Depth-- }

// Decode fills into, which must be addressable, from a node. Errors go to r.
func (d *Decoder) Decode(r diag.Report, node *yaml.Node, into reflect.Value) {
	node = diag.Dealias(node)
	if IsNull(node) || !d.Enter(r, node) {
		return
	}
	defer d.Leave()
	if hasTag(node) {
		r.Reject(errTag)
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if d.Custom != nil && d.Custom(r, node, into) {
		return
	}
	_, readsText := into.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case readsText:
		decodeText(r, node, into)
	case into.Kind() == reflect.Struct:
		d.decodeStruct(r, node, into)
	case into.Kind() == reflect.Map:
		d.decodeMap(r, node, into)
	case into.Kind() == reflect.Slice:
		d.decodeList(r, node, into)
	default:
		decodeText(r, node, into)
	}
}

var errTag = errors.New("this starts with a YAML tag, and none is supported; " +
	"if the ! is part of the text, put the value in quotes")

func hasTag(node *yaml.Node) bool {
	return !strings.HasPrefix(node.ShortTag(), "!!") || node.ShortTag() == "!!binary"
}

func (d *Decoder) decodeStruct(r diag.Report, node *yaml.Node, into reflect.Value) {
	fields := Fields(into.Type())
	for _, e := range d.Entries(r, node) {
		if r.Full() {
			return
		}
		if field, known := fields[e.Key.Value]; known {
			d.Decode(r.At(e.Key.Value), e.Value, into.FieldByIndex(field.Index))
		} else {
			d.RejectKey(r, e, into.Type())
		}
	}
}

func (d *Decoder) decodeMap(r diag.Report, node *yaml.Node, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, e := range d.Entries(r, node) {
		at := r.At(e.Key.Value)
		key := reflect.New(into.Type().Key()).Elem()
		d.Decode(at, e.Key, key)

		value := reflect.New(into.Type().Elem()).Elem()
		written := diag.Dealias(e.Value)
		switch {
		case !IsNull(written):
			d.Decode(at, written, value)
		case value.Type() == reflect.TypeFor[string]():
			value.SetString(written.Value) // "", "~" or "null", as it was written
		default:
			at.Reject(errors.New("the value is missing"))
		}
		into.SetMapIndex(key, value)
	}
}

// bytesPerValue makes an item of a large Go type count as several values.
const bytesPerValue = 200

func (d *Decoder) decodeList(r diag.Report, node *yaml.Node, into reflect.Value) {
	items := d.Items(r, node)
	// Check the limits before the list is allocated.
	d.used.Values += len(items) * int(into.Type().Elem().Size()) / bytesPerValue
	if !d.Enter(r, node) {
		return
	}
	d.Leave()
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if d.stopped {
			return
		}
		at := r.Index(i)
		if located, ok := into.Index(i).Addr().Interface().(interface{ setSource(diag.Report) }); ok {
			located.setSource(at)
		}
		if IsNull(diag.Dealias(item)) {
			at.Reject(errors.New("this item is empty"))
		}
		d.Decode(at, item, into.Index(i))
	}
}
