package preflight

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const concealed = "<secret>"

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)+"|'[^']+'`)
	word   = regexp.MustCompile(`[\pL\pN]+`)
	// term is a flag's name, a path or a word.
	term      = regexp.MustCompile(`--[\pL\pN-]+|/[\pL\pN_./-]*[\pL\pN]|[\pL\pN]+`)
	fieldName = regexp.MustCompile(`^[a-z][A-Za-z-]*$`)
)

// Shorter words than this are in any text.
const shortestWord = 4

// conceal hides what a program's message has of the secret values in its files, since a parser quotes what it
// chokes on.
func (p *Preflight) conceal(message string, program trial.Program) string {
	var secrets string
	for _, text := range p.Cluster.Config.SecretTexts() {
		if len(filesWith(program, text)) > 0 {
			secrets += secretPart(text.Decoded()) + "\n"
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
	concealWord := func(word string) string {
		if len(word) < shortestWord || word == "secret" || isPublic(word) {
			return word
		}
		return concealed
	}
	return term.ReplaceAllStringFunc(message, func(term string) string {
		if isFlagOrFile(program, term) {
			return term
		}
		return word.ReplaceAllStringFunc(term, concealWord)
	})
}

// isFlagOrFile reports whether a term names one of a program's flags or files, which a review shows too.
func isFlagOrFile(program trial.Program, term string) bool {
	name, isFlag := strings.CutPrefix(term, "--")
	return isFlag && cmdline.Parse(program.Args).Has(name) || program.Files[term] != nil
}

// secretPart returns all of a text, unless it is one of Kubernetes' own files. Their kinds and the names of their
// fields are no secret, and are the words that messages are made of.
func secretPart(text []byte) string {
	documents, problem := yamldoc.Parse(text)
	if problem != nil || len(documents) != 1 {
		return string(text)
	}
	root := diag.NewReport("", nil, documents[0])
	if !root.At("apiVersion").Written() {
		return string(text)
	}
	return valuesIn(root.Node())
}

// valuesIn takes a key for a value if it has none of its own, as after a forgotten space, or is no field's name.
func valuesIn(node *yaml.Node) string {
	values := node.Value + "\n"
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			values += valuesIn(item)
		}
		return values
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if yamldoc.IsNull(value) || !fieldName.MatchString(key.Value) {
			values += valuesIn(key)
		}
		if key.Value != "apiVersion" && key.Value != "kind" {
			values += valuesIn(value)
		}
	}
	return values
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
