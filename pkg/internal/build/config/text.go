package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Text is a value that is written in the config, or kept in a file that the config
// names: {file: PATH}, or {secretFile: PATH} for one that a review never opens.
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
	maxTextFile   = 16 << 20
)

func (t *Text) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	if t.source = r; node.Kind == yaml.ScalarNode {
		t.value, t.known = node.Value, true
		return
	}
	var entries []entry
	if node.Kind == yaml.MappingNode {
		entries = d.entries(r, node)
	}
	if len(entries) != 1 || entries[0].key.Value != fileKey && entries[0].key.Value != secretFileKey {
		r.Reject(errors.New("expected text, {file: PATH} or {secretFile: PATH}; text that starts with [ or { goes in quotes"))
		return
	}
	if path := diag.Dealias(entries[0].value); path.Kind != yaml.ScalarNode || path.Value == "" {
		r.Reject(errors.New("the path is missing"))
	} else {
		t.path, t.secret = path.Value, entries[0].key.Value == secretFileKey
		d.texts = append(d.texts, t)
	}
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
func (t *Text) Decoded() []byte { return Plain([]byte(t.String())) }

// Plain returns a text file in UTF-8, with plain line endings.
func Plain(text []byte) []byte { return lineEndings(diag.UTF8(text)) }

// IsSecret reports whether the value is from a secretFile.
func (t *Text) IsSecret() bool { return t != nil && t.secret }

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

// Files says where the files that values name are, and whether to open the secret ones.
type Files struct {
	Dir         string
	OpenSecrets bool
}

// Resolve returns the path of a file or directory that the config names.
func (f Files) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Dir, path)
}

// readAll reads each file once, however many values name it.
func (f Files) readAll(texts []*Text) error {
	read, total := map[string]string{}, 0
	for _, t := range texts {
		if value, done := read[t.path]; done && (!t.secret || f.OpenSecrets) {
			t.value, t.known = value, true
			continue
		}
		if err := f.read(t); err != nil {
			return err
		}
		if total += len(t.value); total > maxText {
			t.source.Errorf("the files that values name come to more than the limit of %d MiB", maxText>>20)
			return nil
		} else if t.known {
			read[t.path] = t.value
		}
	}
	return nil
}

// read fills a value from its file. A wrong path is a fault of the config; only other failures are returned.
func (f Files) read(t *Text) error {
	if t.secret && !f.OpenSecrets {
		return nil
	}
	path := f.Resolve(t.path)
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxTextFile+1))
		_ = file.Close()
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG):
		t.source.Reject(fmt.Errorf("there is no file %s", path))
	case err != nil:
		return fmt.Errorf("reading %s: %w", t.source.Path(), err)
	case len(data) > maxTextFile:
		t.source.Reject(fmt.Errorf("%s is larger than %d MiB", path, maxTextFile>>20))
	default:
		t.value, t.known = string(data), true
	}
	return nil
}

// Concealed returns the values in a machine's config that a review does not show.
func (c *Config) Concealed(settings Machine) []string {
	var values []string
	texts := slices.Concat([]*Text{c.Proxy.HTTP, c.Proxy.HTTPS}, c.TrustedCAs)
	for _, f := range settings.Files {
		texts = append(texts, f.Contents)
	}
	for i, t := range texts {
		if t.IsSecret() || i < 2 && ProxyURL(t, true) != ProxyURL(t, false) {
			values = append(values, t.String())
		}
	}
	for _, account := range c.Images.Credentials {
		values = append(values, account.Username.Line()+":"+account.Password.Line())
	}
	return values
}
