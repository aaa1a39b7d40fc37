package yamldoc

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Enum is a string type that has one of a few values. The Decoder takes them in any letter case.
type Enum interface{ Choices() []string }

// Choose returns the option that text names, in any letter case.
func Choose(text string, options ...string) (string, error) {
	for _, option := range options {
		if strings.EqualFold(option, text) {
			return option, nil
		}
	}
	return "", fmt.Errorf("got %q, expected one of: %s", text, strings.Join(options, ", "))
}

// ExpectScalar reports whether a node is a single value, and rejects it if it is not.
func ExpectScalar(r diag.Report, node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode {
		r.Reject(fmt.Errorf("got %s, expected a single value", describe(node)))
		return false
	}
	return true
}

// decodeText fills a value that is written as one scalar.
func decodeText(r diag.Report, node *yaml.Node, into reflect.Value) {
	if !ExpectScalar(r, node) {
		return
	}
	switch target := into.Addr().Interface().(type) {
	case Enum:
		chosen, err := Choose(node.Value, target.Choices()...)
		r.Reject(err)
		into.SetString(chosen)
	case encoding.TextUnmarshaler:
		r.Reject(target.UnmarshalText([]byte(node.Value)))
	default:
		r.Reject(SetScalar(node.Value, into))
	}
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// SetScalar fills a string, a boolean or a number. The Go type decides what the text means, and YAML's
// own rules do not: in a string, no stays "no" and 1.40 keeps its zero.
func SetScalar(text string, into reflect.Value) error {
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
		hasJSONForm := !math.IsNaN(value) && !math.IsInf(value, 0)
		if err != nil || !hasJSONForm {
			return fmt.Errorf("got %q, expected a number", text)
		}
		into.SetFloat(value)
	}
	return nil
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
