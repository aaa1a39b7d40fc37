package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

func checkFixedSettings(r diag.Report, s settings.Values, fixed map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if reason, isFixed := fixed[key]; isFixed {
			r.At(key).Errorf("cannot be set here: %s", reason)
		}
	}
}

// settings converts entries to JSON. If the program's own Go type is given as
// schema, keys are checked against it and each scalar gets the type that it wants.
func (d *decoder) settings(r diag.Report, entries []entry, schema reflect.Type) settings.Values {
	values := settings.Values{}
	for _, e := range entries {
		var valueSchema reflect.Type
		switch {
		case d.stopped || r.Full():
			return values
		case schema == nil:
		case schema.Kind() == reflect.Map:
			valueSchema = schema.Elem()
		default:
			field, known := fieldsOf(schema)[e.key.Value]
			// The kubelet's own keys go by the chosen version, which checkOptions knows.
			if valueSchema = field.Type; !known && schema != kubeletSchema {
				unknownKey(r, e, slices.Sorted(maps.Keys(fieldsOf(schema))))
				continue
			}
		}
		if !isNull(diag.Dealias(e.value)) {
			values[e.key.Value] = d.setting(r.At(e.key.Value), e.value, valueSchema)
		}
	}
	return values
}

func (d *decoder) setting(r diag.Report, node *yaml.Node, schema reflect.Type) json.RawMessage {
	if !d.enter(r, node) {
		return nil
	}
	defer d.leave()
	if node = diag.Dealias(node); schema != nil && schema.Kind() == reflect.Pointer {
		schema = schema.Elem()
	}
	switch {
	case isNull(node):
		r.Reject(errors.New("this item is empty"))
		return nil
	case !wellTyped(r, node):
		return nil
	case schema == nil && node.Kind == yaml.ScalarNode:
		return untypedScalar(r, node)
	case schema != nil && reflect.PointerTo(schema).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return parsedScalar(r, node, schema)
	case schema == nil && node.Kind == yaml.MappingNode, schema != nil && (schema.Kind() == reflect.Struct || schema.Kind() == reflect.Map):
		return toJSON(d.settings(r, d.entries(r, node), schema))
	case schema == nil || schema.Kind() == reflect.Slice:
		return d.settingList(r, node, schema)
	}
	value := reflect.New(schema).Elem()
	if isScalar(r, node) {
		reject(r, decodeScalar(node.Value, value))
	}
	return toJSON(value.Interface())
}

func (d *decoder) settingList(r diag.Report, node *yaml.Node, schema reflect.Type) json.RawMessage {
	if schema != nil {
		schema = schema.Elem()
	}
	items := []json.RawMessage{}
	for i, item := range diag.Items(node) {
		if d.stopped {
			break
		}
		items = append(items, d.setting(r.Index(i), item, schema))
	}
	return toJSON(items)
}

// untypedScalar is a number or a boolean only where YAML and JSON agree that it is.
func untypedScalar(r diag.Report, node *yaml.Node) json.RawMessage {
	switch node.ShortTag() {
	case "!!bool", "!!int", "!!float":
		if json.Valid([]byte(node.Value)) {
			return json.RawMessage(node.Value)
		}
		r.Reject(fmt.Errorf("%s is ambiguous; write true, false or a plain decimal number, or put text in quotes", node.Value))
	}
	return toJSON(node.Value)
}

// parsedScalar checks a value whose type reads its own JSON, as a duration or a quantity does.
func parsedScalar(r diag.Report, node *yaml.Node, schema reflect.Type) json.RawMessage {
	if !isScalar(r, node) {
		return nil
	}
	text := toJSON(node.Value)
	if err := json.Unmarshal(text, reflect.New(schema).Interface()); err != nil {
		r.Reject(fmt.Errorf("%q is not a valid %s: %w", node.Value, schema.Name(), err))
	}
	return text
}

// toJSON is for values that always have a JSON form.
func toJSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a setting has no JSON form: %v", err))
	}
	return text
}
