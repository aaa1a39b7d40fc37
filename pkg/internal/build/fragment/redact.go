package fragment

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/vincent-petithory/dataurl"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// secretKey matches the keys under which Ignition and cloud-init take a password, a token or a key.
var secretKey = regexp.MustCompile(
	`^(passwordHash|keyFile|httpHeaders|headers|random_seed)$|(^|[_-]|ch)(passwd|password|token|secret)$|[_-]key$`)

const redacted = `"<secret>"`

// Redact returns the text of paths.FirstBoot without its passwords and tokens, and without each value of which
// isSecret is true once it is decoded.
func Redact(text []byte, isSecret func(string) bool) []byte {
	var top machine.Sections
	if json.Unmarshal(text, &top) != nil {
		return text
	}
	for key, value := range top {
		if key == "passwd" { // Ignition's section of accounts
			top[key] = redactValue("", value, isSecret)
		} else {
			top[key] = redactValue(key, value, isSecret)
		}
	}
	return readable(toJSON(top))
}

// HoldsSecret reports whether it has a password or a token that Redact would take out.
func (f *Fragment) HoldsSecret() bool {
	firstBoot := Combine([]*Fragment{f}, machine.OS{CloudInit: f.CloudInit}).FirstBoot
	return bytes.Contains(Redact(firstBoot, func(string) bool { return false }), []byte(redacted))
}

func redactValue(key string, value json.RawMessage, isSecret func(string) bool) json.RawMessage {
	var keys machine.Sections
	var items []json.RawMessage
	var text string
	switch {
	case secretKey.MatchString(key), json.Unmarshal(value, &text) == nil && isSecret(decoded(text)):
		return json.RawMessage(redacted)
	case json.Unmarshal(value, &keys) == nil:
		for inner := range keys {
			keys[inner] = redactValue(inner, keys[inner], isSecret)
		}
		return toJSON(keys)
	case json.Unmarshal(value, &items) == nil:
		for i := range items {
			items[i] = redactValue("", items[i], isSecret)
		}
		return toJSON(items)
	}
	return value
}

// decoded returns a text followed by what it holds, if it is a data URL or base64.
func decoded(text string) string {
	data, err := fromBase64([]byte(text))
	if url, urlErr := dataurl.DecodeString(text); urlErr == nil {
		data = url.Data
	} else if err != nil {
		return text
	}
	if unpacked, err := gunzip(data); err == nil {
		data = unpacked
	}
	return text + string(data)
}
