package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// Text is a value that is written in the config, or kept in a file that the config
// names: {file: PATH}, or {secretFile: PATH} for one that a review never opens.
// It keeps a file's bytes as they are. Only Line and Decoded read them as text.
type Text struct {
	value  string
	path   string
	secret bool
	// known is false until a file has been read, and stays so for a secret in a review.
	known bool
	// carriedPath is its file in the canonical form.
	carriedPath string
	source      diag.Report
}

const (
	fileKey       = "file"
	secretFileKey = "secretFile"
)

func (t *Text) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	t.source = r
	if node.Kind == yaml.ScalarNode {
		t.value = node.Value
		t.known = true
		return
	}
	var entries []yamldoc.Entry
	if node.Kind == yaml.MappingNode {
		entries = d.Entries(r, node)
	}
	namesFile := len(entries) == 1 && slices.Contains([]string{fileKey, secretFileKey}, entries[0].Key.Value)
	if !namesFile {
		r.Reject(errors.New("expected text, {file: PATH} or {secretFile: PATH}; " +
			"text that starts with [ or { goes in quotes"))
		return
	}
	path := diag.Dealias(entries[0].Value)
	if path.Kind != yaml.ScalarNode || path.Value == "" {
		r.Reject(errors.New("the path is missing"))
		return
	}
	t.path = path.Value
	t.secret = entries[0].Key.Value == secretFileKey
	d.texts = append(d.texts, t)
}

// String returns the value, or in a review a placeholder for a secret one. A nil Text is empty.
func (t *Text) String() string {
	switch {
	case t == nil:
		return ""
	case !t.known:
		return "<" + secretFileKey + ">"
	}
	return t.value
}

// Line returns the value without the encoding and the line ending that an editor gives a file.
func (t *Text) Line() string { return strings.TrimRight(string(t.Decoded()), "\r\n") }

// Decoded returns a value that is sure to be text, such as PEM, in plain UTF-8 with plain line endings.
func (t *Text) Decoded() []byte { return textfile.Decode([]byte(t.String())) }

// checkEncoding refuses a file that is used as text, and is in an encoding that cannot be read.
func (t *Text) checkEncoding() error {
	if !t.isKnown() || t.path == "" {
		return nil
	}
	if line := textfile.NULLine(t.Decoded()); line > 0 {
		return t.errorAt(line, textfile.ErrEncoding)
	}
	return nil
}

// checkIntact is checkEncoding for a value that has no comments, such as a password, and so may lose no character.
func (t *Text) checkIntact() error {
	if err := t.checkEncoding(); err != nil {
		return err
	}
	if damage := textfile.FindDamage([]byte(t.String())); len(damage) > 0 {
		return t.errorAt(damage[0].Line, textfile.ErrDamaged)
	}
	return nil
}

// errorAt places an error at a line of the value's file, or of the value itself.
func (t *Text) errorAt(line int, err error) error {
	if t.path == "" {
		return fmt.Errorf("line %d of the text: %w", line, err)
	}
	return fmt.Errorf("%s:%d: %w", t.path, line, err)
}

// IsSecret reports whether the value is from a secretFile.
func (t *Text) IsSecret() bool { return t != nil && t.secret }

// IsUnopened is true of a secretFile whose contents have not been read.
func (t *Text) IsUnopened() bool { return t.IsSecret() && !t.known }

func (t *Text) isKnown() bool { return t != nil && t.known }

// nameCarried numbers the files by their contents, so that the names are the same when the canonical
// form is read again. A hash as a name would let a password be guessed from a log.
func nameCarried(texts []*Text) {
	var values []string
	for _, t := range texts {
		values = append(values, t.value)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	for _, t := range texts {
		number, _ := slices.BinarySearch(values, t.value)
		t.carriedPath = fmt.Sprint("files/", number)
	}
}

func (t *Text) MarshalJSON() ([]byte, error) {
	switch {
	case t.path == "":
		return json.Marshal(t.value)
	case t.secret:
		return json.Marshal(map[string]string{secretFileKey: t.carriedPath})
	}
	return json.Marshal(map[string]string{fileKey: t.carriedPath})
}

// Carried returns the files that the canonical form names in place of the original's, by relative path.
func (c *Config) Carried() map[string][]byte {
	files := map[string][]byte{}
	for _, t := range c.texts {
		files[t.carriedPath] = []byte(t.value)
	}
	return files
}

// SecretTexts returns the value of each secretFile.
func (c *Config) SecretTexts() []*Text {
	return slices.DeleteFunc(slices.Clone(c.texts), func(t *Text) bool { return !t.secret })
}

// Concealed returns the values in a machine's config that a review does not show.
func (c *Config) Concealed(settings Machine) []string {
	var values []string
	for _, proxy := range []*Text{c.Proxy.HTTP, c.Proxy.HTTPS} {
		hasPassword := ProxyURL(proxy, true) != ProxyURL(proxy, false)
		if proxy.IsSecret() || hasPassword {
			values = append(values, proxy.String())
		}
	}
	texts := slices.Clone(c.TrustedCAs)
	for _, f := range settings.Files {
		texts = append(texts, f.Contents)
	}
	for _, merged := range settings.Merge {
		if merged.Fits(settings.OS) {
			texts = append(texts, &merged.Text)
		}
	}
	for _, t := range texts {
		if t.IsSecret() {
			values = append(values, t.String())
		}
	}
	for _, account := range c.Images.Credentials {
		values = append(values, account.Username.Line()+":"+account.Password.Line())
	}
	return values
}
