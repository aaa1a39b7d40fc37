package object

import (
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Parse reads the objects of a YAML or JSON file as kubectl would. It skips empty
// documents and flattens lists. The file's name is only for positions, and the text must not change afterwards.
func Parse(file string, text []byte) ([]Object, error) {
	p := parse(file, text)
	if err := p.diagnostics.Err(); err != nil {
		return nil, err
	}
	nodes := sync.OnceValue(func() []*yaml.Node { return parse(file, text).nodes })
	for i := range p.objects {
		p.objects[i].history = &history{node: func() *yaml.Node { return nodes()[i] }}
	}
	return p.objects, nil
}

func parse(file string, text []byte) parser {
	documents, diagnostics := Documents(file, text)
	p := parser{file: file, diagnostics: diagnostics}
	for _, d := range documents {
		p.add(d.Value, d.Node)
	}
	return p
}

// parser collects the objects of one file, and goes on after an error so that all errors are reported.
type parser struct {
	file        string
	objects     []Object
	nodes       []*yaml.Node // one for each object
	diagnostics diag.Diagnostics
}

func (p *parser) add(value any, node *yaml.Node) {
	at := diag.Position{File: p.file, Line: node.Line}
	content, ok := value.(map[string]any)
	if !ok {
		p.diagnostics = append(p.diagnostics, at.Errorf("expected a Kubernetes object, found %s", describe(value))...)
		return
	}
	if isList(content) {
		p.addItems(content, node)
		return
	}
	for _, problem := range identityProblems(content) {
		line := diag.NewReport(p.file, nil, node).At(problem.keys...).Position().Line
		p.diagnostics = append(p.diagnostics, diag.Position{File: p.file, Line: line}.Errorf("%s", problem.message)...)
	}
	p.objects = append(p.objects, Object{content: content, Origin: at})
	p.nodes = append(p.nodes, node)
}

// isList tells a list from a custom kind such as AllowList, which has a name.
func isList(content map[string]any) bool {
	kind := TextAt(content, "kind")
	_, hasItems := content["items"]
	isTypedList := strings.HasSuffix(kind, "List") && hasItems && TextAt(content, "metadata", "name") == ""
	return kind == "List" || isTypedList
}

func (p *parser) addItems(list map[string]any, node *yaml.Node) {
	items, ok := list["items"].([]any)
	if !ok && list["items"] != nil {
		at := diag.Position{File: p.file, Line: node.Line}
		p.diagnostics = append(p.diagnostics, at.Errorf("items: expected a list, found %s", describe(list["items"]))...)
	}
	nodes := itemNodes(node)
	for i, item := range items {
		// An API server leaves the kind out of the items of a typed list.
		content, isMapping := item.(map[string]any)
		lacksType := content["kind"] == nil && content["apiVersion"] == nil
		if isMapping && lacksType {
			content["apiVersion"] = list["apiVersion"]
			content["kind"] = strings.TrimSuffix(TextAt(list, "kind"), "List")
		}
		if i < len(nodes) {
			p.add(item, nodes[i])
		} else {
			p.add(item, node)
		}
	}
}

func itemNodes(list *yaml.Node) []*yaml.Node {
	pairs := diag.Dealias(list).Content
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i].Value == "items" {
			return diag.Items(pairs[i+1])
		}
	}
	return nil
}

type identityProblem struct {
	keys    []string
	message string
}

func identityProblems(content map[string]any) []identityProblem {
	var problems []identityProblem
	need := func(required bool, keys ...string) {
		value := ValueAt(content, keys...)
		text, isText := value.(string)
		path := strings.Join(keys, ".")
		switch {
		case value != nil && !isText:
			message := fmt.Sprintf("%s: expected text, found %s", path, describe(value))
			problems = append(problems, identityProblem{keys, message})
		case required && text == "":
			problems = append(problems, identityProblem{keys, "the object has no " + path})
		}
	}
	need(true, "apiVersion")
	need(true, "kind")
	need(true, "metadata", "name")
	need(false, "metadata", "namespace")
	if apiVersion := TextAt(content, "apiVersion"); apiVersion != "" {
		if gv, err := schema.ParseGroupVersion(apiVersion); err != nil || gv.Version == "" {
			message := fmt.Sprintf("apiVersion: expected group/version, found %q", apiVersion)
			problems = append(problems, identityProblem{[]string{"apiVersion"}, message})
		}
	}
	return problems
}
