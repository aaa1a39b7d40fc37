package machine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// ExecWord returns text as one word of a unit's Exec line, such that the process gets it unchanged.
func ExecWord(text string) string {
	var b strings.Builder
	quote := text == "" || text == ";"
	for _, r := range text {
		switch {
		case r == '%' || r == '$':
			b.WriteString(string(r) + string(r))
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			b.WriteRune(r)
		}
		quote = quote || r <= ' ' || r == 0x7f || strings.ContainsRune(`"'\#`, r)
	}
	if quote {
		return `"` + b.String() + `"`
	}
	return b.String()
}

// Variable returns a line of an EnvironmentFile, such that the process gets the value unchanged.
func Variable(name, value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'\\$`#;", r) }) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value) + `"`
	}
	return name + "=" + value + "\n"
}

// TOML returns settings as the table called name, followed by its subtables.
func TOML(name string, table settings.Values) string {
	var values, tables strings.Builder
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := settings.Table(table[key]); ok {
			tables.WriteString(TOML(name+"."+tomlKey(key), inner))
		} else {
			fmt.Fprintf(&values, "%s = %s\n", tomlKey(key), tomlValue(table[key]))
		}
	}
	if values.Len() == 0 && tables.Len() > 0 {
		return tables.String()
	}
	return fmt.Sprintf("\n[%s]\n%s%s", name, &values, &tables)
}

// tomlValue relies on JSON's strings, numbers and booleans being TOML's too, save
// that TOML wants DEL escaped.
func tomlValue(value json.RawMessage) string {
	var parts []string
	if table, ok := settings.Table(value); ok {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			parts = append(parts, tomlKey(key)+" = "+tomlValue(table[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return strings.ReplaceAll(string(value), "\x7f", `\u007f`)
	}
	for _, item := range items {
		parts = append(parts, tomlValue(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func tomlKey(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return key
	}
	quoted, _ := json.Marshal(key) // a string always marshals
	return tomlValue(quoted)
}
