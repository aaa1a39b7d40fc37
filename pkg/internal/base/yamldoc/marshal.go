package yamldoc

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"
)

// Marshal returns a value as YAML, by its JSON tags. The library's own Marshal reads its JSON back as YAML,
// which refuses or changes some characters that JSON leaves bare, so those are escaped first.
func Marshal[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var escaped strings.Builder
	for _, r := range string(text) {
		if needsEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return yaml.JSONToYAML([]byte(escaped.String()))
}

func needsEscape(r rune) bool {
	isControl := r >= 0x7f && r <= 0x9f
	return isControl || r == 0xfeff || r == 0xfffe || r == 0xffff
}
