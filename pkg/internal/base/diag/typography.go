package diag

import (
	"strings"
	"unicode/utf8"
)

// The characters that word processors and web pages put in the place of YAML's own.
const (
	curlyQuotes = "“”„‘’«»"
	dashes      = "–—−"
	oddSpaces   = "\u00a0\u2007\u202f\u3000\u200b\u2060\ufeff"
)

// Typography returns a hint if an unquoted key or value has a typographic character where YAML's syntax
// may have been meant, and otherwise "". Such text can be valid, so this is never a reason to refuse it.
func Typography(plain string) string {
	first, _ := utf8.DecodeRuneInString(plain)
	switch {
	case strings.ContainsRune(curlyQuotes, first):
		return "this starts with a curly quote, which YAML takes for text; use straight quotes"
	case strings.ContainsRune(dashes, first):
		return "this starts with a typographic dash, which YAML takes for text; type hyphens"
	case hasOddSpace(plain):
		return "there is a no-break or invisible space here, which YAML takes for text; type ordinary spaces"
	}
	return ""
}

// WithTypography adds the hint for a key or value, if any, to a message that refuses it and lacks the hint.
func WithTypography(message, plain string) string {
	if hint := Typography(plain); hint != "" && !strings.Contains(message, hint) {
		return message + "; " + hint
	}
	return message
}

// LooksPasted reports whether unquoted text is unlikely to be meant as it stands, even where any text is valid:
// it is wrapped in curly quotes, or has an invisible space at one end or after a colon.
func LooksPasted(plain string) bool {
	first, size := utf8.DecodeRuneInString(plain)
	last, _ := utf8.DecodeLastRuneInString(plain[size:])
	wrapped := strings.ContainsRune(curlyQuotes, first) && strings.ContainsRune(curlyQuotes, last)
	return wrapped || hasOddSpace(plain)
}

func hasOddSpace(plain string) bool {
	return strings.Trim(plain, oddSpaces) != plain || strings.Contains(plain, ":\u00a0")
}
