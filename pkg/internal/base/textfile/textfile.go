// Package textfile turns the bytes of a user's file into text. It reads UTF-8, with or without a byte
// order mark, and UTF-16 with its mark. It never guesses an encoding: bytes that it cannot read become
// U+FFFD, and the caller refuses them wherever they matter, which in a comment they do not.
package textfile

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Errors for files in other encodings. They quote nothing, since the text may be a secret.
var (
	ErrEncoding = errors.New("this file holds NUL bytes, so it is in UTF-16 with no byte order mark, " +
		"is in UTF-32, or is not text; save it as UTF-8")
	ErrDamaged = errors.New("this line is not UTF-8, nor valid UTF-16; " +
		"if the file is in Latin-1, Windows-1252 or another legacy encoding, save it as UTF-8")
)

// Decode returns a file in UTF-8, with no byte order mark and with \n at the end of each line.
func Decode(data []byte) []byte {
	// The two are chained because BOMOverride skips its fallback after a UTF-8 mark.
	decoder := transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())
	text, _, _ := transform.Bytes(decoder, data) // these decoders replace bad input, and never fail
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// NULLine returns the first line of a decoded text that holds a NUL, or 0. Such a file gets ErrEncoding.
func NULLine(text []byte) int {
	offset := bytes.IndexByte(text, 0)
	if offset < 0 {
		return 0
	}
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

// Damage is one place where Decode put U+FFFD for bytes that it could not read.
type Damage struct {
	Offset int // in the decoded text
	Line   int
}

// hideReplacements turns each U+FFFD that a file really holds into U+FFFC, in UTF-8 and in UTF-16.
// It makes no valid sequence invalid, nor the reverse, and keeps every offset in the decoded text.
var hideReplacements = strings.NewReplacer("\ufffd", "\ufffc", "\xfd", "\xfc")

// FindDamage returns what Decode could not read, in order. A U+FFFD that the user wrote is not damage.
func FindDamage(data []byte) []Damage {
	var found []Damage
	line := 1
	for offset, r := range string(Decode([]byte(hideReplacements.Replace(string(data))))) {
		switch r {
		case '\n':
			line++
		case utf8.RuneError:
			found = append(found, Damage{Offset: offset, Line: line})
		}
	}
	return found
}
