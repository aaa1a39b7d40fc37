// Package schema derives the config's JSON Schema from its Go types. A field's doc tag is its
// description, and a need tag makes it required.
package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"unicode"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/config"
)

// node is a schema, with only those keywords of draft 7 that are needed here.
type node struct {
	Schema      string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string          `json:"type,omitempty"`
	Enum    []json.RawMessage `json:"enum,omitempty"`
	Pattern string            `json:"pattern,omitempty"`
	Minimum *int              `json:"minimum,omitempty"`
	Maximum *int              `json:"maximum,omitempty"`
	AnyOf   []*node           `json:"anyOf,omitempty"`
	Not     *node             `json:"not,omitempty"`
	If      *node             `json:"if,omitempty"`
	Else    *node             `json:"else,omitempty"`

	Items         *node            `json:"items,omitempty"`
	Properties    map[string]*node `json:"properties,omitempty"`
	Required      []string         `json:"required,omitempty"`
	Others        *node            `json:"additionalProperties,omitempty"`
	Keys          *node            `json:"propertyNames,omitempty"`
	MaxProperties int              `json:"maxProperties,omitempty"`

	Definitions map[string]*node `json:"definitions,omitempty"`
}

// never allows no value.
var never = &node{}

func (n *node) MarshalJSON() ([]byte, error) {
	if n == never {
		return []byte("false"), nil
	}
	type plain node
	return json.Marshal((*plain)(n))
}

// JSON returns the schema. It refuses what it can tell from one value; rules across keys are for `render validate`.
func JSON() ([]byte, error) {
	b := builder{}
	root := b.object(reflect.TypeFor[config.Config]())
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = "cluster.yaml"
	root.Type = []string{"object"}
	root.Definitions = b
	root.Properties["apiVersion"].Enum = append(texts("renderer/v1"), null)
	root.Properties["kind"].Enum = append(texts("ClusterConfig"), null)
	root.If = &node{Required: []string{"extends"}}
	root.Else = whole(reflect.TypeFor[config.Config]())
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// builder holds the schema's definitions by name, and builds each one once.
type builder map[string]*node

// scalar is text. The loader keeps a bare number or boolean as it was written.
func scalar() *node { return &node{Type: []string{"string", "number", "boolean"}} }

func (b builder) of(t reflect.Type) *node {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if special := b.special(t); special != nil {
		return special
	}
	switch value := reflect.New(t).Interface().(type) {
	case yamldoc.Enum:
		return choice(value.Choices()...)
	case encoding.TextUnmarshaler, json.Unmarshaler:
		return scalar()
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct:
		return b.define(t.Name(), func() *node { return b.object(t) })
	case t.Kind() == reflect.Map:
		value := anyOf(b.of(t.Elem()), &node{Type: []string{"null"}})
		return &node{Type: []string{"object", "null"}, Others: value}
	case t.Kind() == reflect.Slice: // one value may stand for a list
		list := &node{Type: []string{"array", "null"}, Items: b.of(t.Elem())}
		if item, defined := b[t.Elem().Name()]; defined {
			item.require(t.Elem()) // no base can give an item these
		}
		return anyOf(list, b.of(t.Elem()))
	case t.Kind() == reflect.Bool:
		return &node{Type: []string{"boolean"}}
	case zero.CanInt() || zero.CanUint():
		return &node{Type: []string{"integer"}}
	case zero.CanFloat():
		return &node{Type: []string{"number"}}
	}
	return scalar()
}

func (b builder) define(name string, build func() *node) *node {
	if _, defined := b[name]; !defined {
		b[name] = build()
	}
	return &node{Ref: "#/definitions/" + name}
}

func (b builder) object(t reflect.Type) *node {
	n := &node{Type: []string{"object", "null"}, Properties: map[string]*node{}, Others: never}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		n.Properties[key] = b.of(field.Type)
		n.Properties[key].Description = field.Tag.Get("doc")
		narrow(t, key, n.Properties[key])
		b.allowNull(n.Properties[key])
	}
	return n
}

// choice lists the options for completion, and takes them in any letter case.
func choice(options ...string) *node {
	anyCase := strings.Builder{}
	for _, r := range strings.Join(options, "|") {
		if unicode.IsLetter(r) {
			anyCase.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		} else {
			anyCase.WriteRune(r)
		}
	}
	return anyOf(&node{Enum: texts(options...)}, matching(anyCase.String()))
}

func anyOf(options ...*node) *node { return &node{AnyOf: options} }

func matching(pattern string) *node {
	return &node{Type: []string{"string"}, Pattern: "^(" + pattern + ")$"}
}

func texts(values ...string) []json.RawMessage {
	all := make([]json.RawMessage, len(values))
	for i, value := range values {
		all[i], _ = json.Marshal(value) // a string always marshals
	}
	return all
}
