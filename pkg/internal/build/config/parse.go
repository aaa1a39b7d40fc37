package config

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// parse returns the one document in text, or nil after reporting why there is none.
func parse(name string, text []byte) (*yaml.Node, diag.Report) {
	if err := checkSize(text); err != nil {
		r := diag.NewReport(name, nil, nil)
		r.Add(err)
		return nil, r
	}
	if bytes.Contains(text[:min(len(text), 8)], []byte{0, 0, 0}) {
		r := diag.NewReport(name, nil, nil)
		r.Errorf("this file is in UTF-32, or is not text; save it as UTF-8")
		return nil, r
	}
	text = Plain(text) // here, so that excerpts match the positions
	documents, err := parseDocuments(text)
	r := diag.NewReport(name, text, nil)
	switch {
	case err != nil:
		reportSyntax(r, text, err)
	case len(documents) == 0:
		r.Errorf("the config is empty; `render init` prints one to start from")
	case len(documents) > 1:
		r.NodeErrorf(documents[1], "a second YAML document starts here, but a config describes one cluster; remove the --- before it, or give it a file of its own")
	default:
		return documents[0], diag.NewReport(name, text, documents[0])
	}
	return nil, r
}

func lineEndings(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// parseDocuments returns the documents that have content.
func parseDocuments(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(withoutForeignComments(text)))
	for len(documents) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			if nodes, isJSON := diag.JSONNodes(text); isJSON {
				return nodes, nil
			}
			return nil, err
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
	return documents, nil
}

// withoutForeignComments lets a comment be in an old 8-bit encoding, since nothing reads it.
// After a block scalar has begun, a line that looks like one may be text, and is left to be refused.
func withoutForeignComments(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	var kept []byte
	inBlock := false
	for line := range bytes.Lines(text) {
		if inBlock = inBlock && (line[0] == ' ' || line[0] == '\n'); !inBlock && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("#")) {
			line = bytes.ToValidUTF8(line, []byte("?"))
		} else {
			inBlock = inBlock || bytes.ContainsAny(line, "|>\"'")
		}
		kept = append(kept, line...)
	}
	return kept
}

func reportSyntax(r diag.Report, text []byte, err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.Errorf("not valid YAML: %v", err)
		return
	}
	lines := strings.Split(string(withoutForeignComments(text)), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		r.LineErrorf(i+1, 1, "this line is not UTF-8; save the file in that encoding")
		return
	}
	line, column, context := syntax.Mark.Line, syntax.Mark.Column, syntax.ContextMark.Line
	if line == 0 { // the reader knows only the offset of a bad byte
		line, column = 1+bytes.Count(text[:min(syntax.Mark.Index, len(text))], []byte("\n")), 1
	}
	// The parser may stumble a line after the cause.
	for _, suspect := range []int{line, context, line - 1} {
		if suspect >= 1 && suspect <= len(lines) && cause(lines[suspect-1]) != "" {
			r.LineErrorf(suspect, 1, "%s", cause(lines[suspect-1]))
			return
		}
	}
	switch {
	case strings.Contains(syntax.Message, "depth"):
		r.LineErrorf(line, column, "the config nests deeper than the limit of %d levels", maxDepth)
	case strings.Contains(syntax.Message, "anchor"): // an unquoted password that starts with * would be named as one
		r.LineErrorf(line, column, "this alias has no anchor before it; if it is text that starts with *, put it in quotes")
	case strings.Contains(syntax.Message, "cannot start any token"):
		r.LineErrorf(line, column, "text that starts with this character goes in quotes")
	case context > 0 && context != line:
		r.LineErrorf(line, column, "not valid YAML: %s, %s that starts on line %d", syntax.Message, syntax.ContextMsg, context)
	default:
		r.LineErrorf(line, column, "not valid YAML: %s", syntax.Message)
	}
}

// cause names what is wrong with a line and hard to see, or returns "".
func cause(line string) string {
	line, _, _ = strings.Cut(line, "#")
	switch rest := strings.TrimLeft(line, " -"); {
	case strings.HasPrefix(rest, "\t"):
		return "this line is indented with a tab; YAML takes only spaces"
	case strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, "=======") || strings.HasPrefix(line, ">>>>>>>"):
		return "this is the marker of a merge conflict"
	case strings.HasPrefix(line, "```"):
		return "this is a fence of Markdown, copied with the config; remove the line"
	case strings.ContainsAny(line, "“”‘’"):
		return "this line has a curly quote, which YAML takes for text; use straight quotes"
	default:
		return diag.Typography(rest)
	}
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
