package overlay

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/konfig"
)

const (
	// escapePrefix must not change: kustomize hashes escaped values into the names of generated objects.
	escapePrefix  = "render-shielded-"
	escapedText   = escapePrefix + "text-"
	escapedNumber = escapePrefix + "number-"
)

// escape returns a copy of a value in which what kustomize would damage is spelt as
// plain text. A JSON patch takes every number through a float64, and every string
// through a YAML printer and parser that disagree on some white space and controls.
func escape(value any) any {
	const maxExact = 1 << 53
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[escapeText(key)] = escape(field)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = escape(item)
		}
		return items
	case string:
		return escapeText(value)
	case int64:
		if value > maxExact || value < -maxExact {
			return escapedNumber + strconv.FormatInt(value, 10)
		}
	}
	return value
}

func escapeText(text string) string {
	isControl := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	hasControl := strings.ContainsFunc(text, isControl)
	isIndentedBlock := strings.Contains(text, "\n") && strings.IndexFunc(text, unicode.IsSpace) == 0
	isMergeKey := text == "<<"
	looksEscaped := strings.HasPrefix(text, escapePrefix)
	// kustomize would drop the object, and with it the marks of the patches that it matched.
	isLocalConfig := text == konfig.IgnoredByKustomizeAnnotation
	if hasControl || isIndentedBlock || isMergeKey || looksEscaped || isLocalConfig {
		return escapedText + hex.EncodeToString([]byte(text))
	}
	return text
}

// unescape returns the string or int64 that escape was given.
func unescape(text string) any {
	if digits, ok := strings.CutPrefix(text, escapedNumber); ok {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
	}
	if digits, ok := strings.CutPrefix(text, escapedText); ok {
		if decoded, err := hex.DecodeString(digits); err == nil {
			return string(decoded)
		}
	}
	return text
}
