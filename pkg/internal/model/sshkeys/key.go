package sshkeys

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
)

// Describe names a key as `ssh-keygen -l` would: its type, its fingerprint and its comment.
func Describe(key string) string {
	public, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	if err != nil {
		return "a line that is no SSH key"
	}
	// The comment may come from a machine, and goes to a terminal.
	comment = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, comment)
	return strings.TrimSpace(public.Type() + " " + ssh.FingerprintSHA256(public) + " " + comment)
}

func describeAll(keys []string) string {
	var names []string
	for _, key := range keys {
		names = append(names, Describe(key))
	}
	return strings.Join(names, ", ")
}

// identity returns a key's type and blob, without its options and comment. It is "" for a line that is no key.
func identity(line string) string {
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return ""
	}
	return string(public.Marshal())
}

func identities(keys []string) map[string]bool {
	set := map[string]bool{}
	for _, key := range keys {
		set[identity(key)] = true
	}
	delete(set, "")
	return set
}

// Parse returns the keys in a file of authorized keys, each once.
func Parse(text []byte) []string { return union(strings.Split(string(text), "\n")) }

// union returns each key of these lists once, as it is first written, and drops the lines that are no keys.
func union(lists ...[]string) []string {
	var keys []string
	seen := map[string]bool{"": true}
	for _, line := range slices.Concat(lists...) {
		if id := identity(line); !seen[id] {
			seen[id] = true
			keys = append(keys, strings.TrimSpace(line))
		}
	}
	return keys
}

// Among returns the keys that others has too.
func Among(keys, others []string) []string { return filter(keys, others, true) }

// except returns the lines that are none of others.
func except(lines, others []string) []string { return filter(lines, others, false) }

func filter(lines, others []string, among bool) []string {
	set := identities(others)
	var kept []string
	for _, line := range lines {
		if set[identity(line)] == among {
			kept = append(kept, line)
		}
	}
	return kept
}
