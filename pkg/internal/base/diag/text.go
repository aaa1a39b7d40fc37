package diag

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 returns a text file without its byte order mark, and converted if it is UTF-16.
func UTF8(text []byte) []byte {
	fallback := transform.Transformer(transform.Nop)
	switch { // UTF-16 with no mark: such files start with ASCII
	case len(text) >= 2 && text[0] != 0 && text[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(text) >= 2 && text[0] == 0 && text[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	converted, _, err := transform.Bytes(unicode.BOMOverride(fallback), text)
	if err != nil {
		return text
	}
	return converted
}

// Typography names what a word processor or a web page has put where YAML's own syntax was
// meant, in a plain key or value. It returns "" if there is nothing.
func Typography(plain string) string {
	const invisible = "\u00a0\u2007\u202f\u3000\u200b\u2060\ufeff"
	switch first, _ := utf8.DecodeRuneInString(plain); {
	case strings.ContainsRune("“”„‘’«", first):
		return "this starts with a curly quote, which YAML takes for text; use straight quotes"
	case strings.ContainsRune("–—−", first):
		return "this starts with a typographic dash; type hyphens, or if it is meant, put the text in quotes"
	case strings.Trim(plain, invisible) != plain || strings.Contains(plain, ":\u00a0"):
		return "there is a no-break or invisible space here, which YAML takes for text; type ordinary spaces"
	}
	return ""
}
