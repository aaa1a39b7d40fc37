package config

import (
	"reflect"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// decoder is a yamldoc.Decoder that knows the config's limits and its special types. It opens no file:
// it only lists the values that name one.
type decoder struct {
	yamldoc.Decoder
	texts []*Text
}

// nodeDecoder is a type whose YAML form is more than a scalar or a plain struct.
type nodeDecoder interface {
	decodeNode(d *decoder, r diag.Report, node *yaml.Node)
}

func newDecoder() *decoder {
	d := &decoder{}
	d.Decoder = yamldoc.Decoder{
		Subject:    "the config",
		Limits:     yamldoc.Limits{Values: maxValues, Text: maxText, Depth: maxDepth},
		Custom:     d.decodeSpecial,
		UnknownKey: unknownKey,
	}
	return d
}

// decodeConfig fills c from its Source, and reports whether enough was read for checks to make sense.
func (d *decoder) decodeConfig(c *Config) bool {
	d.Decode(c.Source, c.Source.Node(), reflect.ValueOf(c).Elem())
	c.texts = d.texts
	return !d.Stopped() && !c.Source.Rejected()
}

func (d *decoder) decodeSpecial(r diag.Report, node *yaml.Node, into reflect.Value) bool {
	switch target := into.Addr().Interface().(type) {
	case nodeDecoder:
		target.decodeNode(d, r, node)
	case *settings.Values:
		*target = d.settings(r, d.Entries(r, node), nil)
	default:
		return false
	}
	return true
}

// names returns the values of a yamldoc.Enum as strings.
func names[T ~string](options ...T) []string {
	all := make([]string, len(options))
	for i, option := range options {
		all[i] = string(option)
	}
	return all
}
