package diag

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxExcerpt keeps a message short when the whole config is one line of JSON.
const maxExcerpt = 160

// maxLine is the longest line that is searched for secrets, and so the longest that is shown.
const maxLine = 16 << 10

// maxKeyLines is more than the longest key has in PEM.
const maxKeyLines = 200

var (
	// urlPassword matches up to the last @, because a mistyped URL may have a bare @, / or space in its password.
	urlPassword = regexp.MustCompile(`(?://[^/\s:@]*:([^\n]*)|//([^/\s:@]+)|[\w.%-]+:([^\s/][^\s]*))@[\w\[]`)
	secretValue = regexp.MustCompile(`(?i)\b(?:auth|contents?|key|pas+w?o?r?d?|pwd|token|secret)["']?\s*[:=]\s*(.+)`)
)

func maskPasswords(s string) string { return mask(s, urlPassword) }

// mask replaces what the pattern's groups match with asterisks, and keeps every column in place.
func mask(s string, pattern *regexp.Regexp) string {
	var b strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		for i := 2; i < len(match); i += 2 {
			from, to := match[i], match[i+1]
			if from < 0 || strings.HasPrefix(s[to:], "@sha256:") { // an image's tag and digest
				continue
			}
			b.WriteString(s[done:from] + strings.Repeat("*", utf8.RuneCountInString(s[from:to])))
			done = to
		}
	}
	return b.String() + s[done:]
}

// insideSecret reports whether a line continues the value of a key that may be
// secret, as the lines of a file's contents do.
func insideSecret(lines []string, at int) bool {
	if insidePrivateKey(lines, at) {
		return true
	}
	// Look at each less indented line above this one: those hold the keys that it is under.
	depth := indentation(lines[at])
	for i := at - 1; i >= 0 && depth > 0; i-- {
		if strings.TrimSpace(lines[i]) == "" || indentation(lines[i]) >= depth {
			continue
		}
		key := strings.TrimLeft(lines[i], " \t-")
		keyColumn := len(lines[i]) - len(key)
		if keyColumn < depth && startsWithSecretKey(key) {
			return true
		}
		depth = indentation(lines[i])
	}
	return false
}

// insidePrivateKey goes by PEM's own markers, since a pasted key may have lost its indentation.
func insidePrivateKey(lines []string, at int) bool {
	for _, line := range slices.Backward(lines[max(at-maxKeyLines, 0):at]) {
		switch {
		case strings.Contains(line, "-----END"):
			return false
		case strings.Contains(line, "PRIVATE KEY-----"):
			return true
		}
	}
	return false
}

func startsWithSecretKey(text string) bool {
	match := secretValue.FindStringIndex(text[:min(len(text), maxExcerpt)] + " ")
	return match != nil && match[0] <= 1 // the key may be in quotes
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// excerpt returns the part of a line to show, with secrets masked, and the
// range to underline within it.
func excerpt(line string, start, width int) (string, int, int) {
	if len(line) > maxLine {
		return "", 0, 0
	}
	text := []rune(Printable(mask(maskPasswords(strings.TrimRight(line, "\r")), secretValue)))
	start = min(start, len(text))
	if len(text) > maxExcerpt {
		from := max(start-maxExcerpt/4, 0)
		text = text[from:min(from+maxExcerpt, len(text))]
		start -= from
	}
	return string(text), start, max(min(width, len(text)-start), 1)
}

// Printable returns a text with nothing in it that a terminal would act on.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
