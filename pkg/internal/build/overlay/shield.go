package overlay

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/konfig"
)

const (
	shieldPrefix   = "render-shielded-"
	shieldedText   = shieldPrefix + "text-"
	shieldedNumber = shieldPrefix + "number-"
)

// shield returns a copy of a value in which what kustomize would damage is spelt as
// plain text. A JSON patch takes every number through a float64, and every string
// through a YAML printer and parser that disagree on some white space and controls.
func shield(value any) any {
	const maxExact = 1 << 53
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[shieldText(key)] = shield(field)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = shield(item)
		}
		return items
	case string:
		return shieldText(value)
	case int64:
		if value > maxExact || value < -maxExact {
			return shieldedNumber + strconv.FormatInt(value, 10)
		}
	}
	return value
}

func shieldText(text string) string {
	fragile := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) ||
		strings.Contains(text, "\n") && strings.IndexFunc(text, unicode.IsSpace) == 0 ||
		text == "<<" || strings.HasPrefix(text, shieldPrefix) ||
		// kustomize would drop the object, and with it the marks of the patches that it matched.
		text == konfig.IgnoredByKustomizeAnnotation
	if fragile {
		return shieldedText + hex.EncodeToString([]byte(text))
	}
	return text
}

func unshield(text string) any {
	if digits, ok := strings.CutPrefix(text, shieldedNumber); ok {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
	}
	if digits, ok := strings.CutPrefix(text, shieldedText); ok {
		if decoded, err := hex.DecodeString(digits); err == nil {
			return string(decoded)
		}
	}
	return text
}
