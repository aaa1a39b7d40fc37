package preflight

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const concealed = "<secret>"

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)+"|'[^']+'`)
	word   = regexp.MustCompile(`[\pL\pN]+`)
)

// Shorter words than this are in any text.
const shortestWord = 4

// conceal hides what a program's message has of the secret values in its files, since a parser quotes what it
// chokes on.
func (p *Preflight) conceal(message string, program trial.Program) string {
	var secrets string
	for _, text := range p.Cluster.Config.SecretTexts() {
		if len(filesWith(program, text)) > 0 {
			secrets += string(text.Decoded()) + "\n"
		}
	}
	isPublic := func(word string) bool { return !strings.Contains(secrets, word) }
	message = quoted.ReplaceAllStringFunc(message, func(span string) string {
		words := word.FindAllString(span, -1)
		if len(words) == 0 || slices.ContainsFunc(words, isPublic) {
			return span
		}
		return `"` + concealed + `"`
	})
	return word.ReplaceAllStringFunc(message, func(word string) string {
		if len(word) < shortestWord || word == "secret" || isPublic(word) {
			return word
		}
		return concealed
	})
}

// unopenedFile returns a file that a program reads, and that has only a placeholder for an encrypted value, or "".
func (p *Preflight) unopenedFile(program trial.Program) string {
	for _, text := range p.Cluster.Config.SecretTexts() {
		for _, name := range filesWith(program, text) {
			if text.IsUnopened() && isNamed(program, path.Base(name)) {
				return name
			}
		}
	}
	return ""
}

// filesWith returns those of a program's files that hold a value, as it is or decoded.
func filesWith(program trial.Program, text *config.Text) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(program.Files)), func(name string) bool {
		data := program.Files[name]
		return !bytes.Contains(data, []byte(text.String())) && !bytes.Contains(data, text.Decoded())
	})
}
