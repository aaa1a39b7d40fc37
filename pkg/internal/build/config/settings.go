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
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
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
func (d *decoder) settings(r diag.Report, entries []yamldoc.Entry, schema reflect.Type) settings.Values {
	values := settings.Values{}
	for _, e := range entries {
		var valueSchema reflect.Type
		switch {
		case d.Stopped() || r.Full():
			return values
		case schema == nil:
		case schema.Kind() == reflect.Map:
			valueSchema = schema.Elem()
		default:
			field, known := yamldoc.Fields(schema)[e.Key.Value]
			// The kubelet's own keys depend on the Kubernetes version, so checkOptions checks them.
			if !known && schema != kubeletSchema {
				d.RejectKey(r, e, schema)
				continue
			}
			valueSchema = field.Type
		}
		if !yamldoc.IsNull(diag.Dealias(e.Value)) {
			values[e.Key.Value] = d.setting(r.At(e.Key.Value), e.Value, valueSchema)
		}
	}
	return values
}

func (d *decoder) setting(r diag.Report, node *yaml.Node, schema reflect.Type) json.RawMessage {
	if !d.Enter(r, node) {
		return nil
	}
	defer d.Leave()
	node = diag.Dealias(node)
	if yamldoc.IsNull(node) {
		r.Reject(errors.New("this item is empty"))
		return nil
	}
	if schema == nil {
		return d.untypedSetting(r, node)
	}
	if schema.Kind() == reflect.Pointer {
		schema = schema.Elem()
	}
	switch {
	case reflect.PointerTo(schema).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return parsedScalar(r, node, schema)
	case schema.Kind() == reflect.Struct || schema.Kind() == reflect.Map:
		return toJSON(d.settings(r, d.Entries(r, node), schema))
	case schema.Kind() == reflect.Slice:
		return d.settingList(r, node, schema.Elem())
	}
	value := reflect.New(schema).Elem()
	if yamldoc.ExpectScalar(r, node) {
		r.Reject(yamldoc.SetScalar(node.Value, value))
	}
	return toJSON(value.Interface())
}

func (d *decoder) untypedSetting(r diag.Report, node *yaml.Node) json.RawMessage {
	switch node.Kind {
	case yaml.ScalarNode:
		return untypedScalar(r, node)
	case yaml.MappingNode:
		return toJSON(d.settings(r, d.Entries(r, node), nil))
	}
	return d.settingList(r, node, nil)
}

func (d *decoder) settingList(r diag.Report, node *yaml.Node, itemSchema reflect.Type) json.RawMessage {
	items := []json.RawMessage{}
	for i, item := range d.Items(r, node) {
		if d.Stopped() {
			break
		}
		items = append(items, d.setting(r.Index(i), item, itemSchema))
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
		r.Reject(fmt.Errorf("%s is ambiguous; write true, false or a plain decimal number, or put text in quotes",
			node.Value))
	}
	return toJSON(node.Value)
}

// parsedScalar checks a value whose type reads its own JSON, as a duration or a quantity does.
func parsedScalar(r diag.Report, node *yaml.Node, schema reflect.Type) json.RawMessage {
	if !yamldoc.ExpectScalar(r, node) {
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
