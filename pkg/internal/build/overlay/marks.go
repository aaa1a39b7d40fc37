package overlay

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Marks are annotations that are added before kustomize runs, and removed afterwards.
// With this prefix they outlive a JSON patch that replaces all annotations.
const (
	markPrefix = "internal.config.kubernetes.io/render-"
	sourceMark = markPrefix + "source"
	// generatedMark is the value of a generator's stepMark.
	generatedMark = "generated"
	// probeMark is a value, not a key, so that it can also stand for an image.
	probeMark = "render.invalid/probe"
)

func stepMark(number int) string { return markPrefix + strconv.Itoa(number) }

// holdsMarks reports whether a copy of the value at a place takes an object's marks along.
func (p place) holdsMarks() bool {
	annotations := place{path: []string{"metadata", "annotations"}}
	return len(p.path) <= len(annotations.path) && p.overlaps(annotations)
}

// writeSource writes a source as a document for kustomize, marked with its number.
func (p *plan) writeSource(n int) error {
	content, _ := escape(p.sources[n].Value()).(map[string]any)
	annotate(content, sourceMark, strconv.Itoa(n))
	marked, err := object.From(&unstructured.Unstructured{Object: content})
	if err != nil {
		return err
	}
	text, err := marked.YAML()
	p.texts[n] = append([]byte("---\n"), text...)
	return err
}

func (p *plan) textsOf(numbers []int) [][]byte {
	texts := make([][]byte, len(numbers))
	for i, n := range numbers {
		texts[i] = p.texts[n]
	}
	return texts
}

func annotate(content map[string]any, key, value string) {
	metadata, _ := content["metadata"].(map[string]any)
	if metadata["annotations"] == nil {
		metadata["annotations"] = map[string]any{}
	}
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		annotations[key] = value
	}
}

// result is an object that came out of kustomize, and what its marks said.
type result struct {
	object.Object
	source int // -1 for a generated object
	marks  map[string]string
	probed bool
	local  bool // only an input to the build, by kustomize's local-config annotation
}

func readResult(node *yaml.Node) (result, error) {
	r := result{source: -1, marks: map[string]string{}}
	value, err := r.value(node)
	if err != nil {
		return r, err
	}
	if n, err := strconv.Atoi(r.marks[sourceMark]); err == nil {
		r.source = n
	}
	local := object.ValueAt(value, "metadata", "annotations", konfig.IgnoredByKustomizeAnnotation)
	r.local = local != nil && local != "false"
	content, _ := value.(map[string]any)
	dropEmptyAnnotations(content)
	r.Object, err = object.From(&unstructured.Unstructured{Object: content})
	return r, err
}

// value decodes a node, and moves the marks in it to r. It takes types from the nodes' tags. Printing
// and parsing would take them from the quoting style, which a merge copies from the old value to the new.
func (r *result) value(node *yaml.Node) (any, error) {
	children := make([]any, len(node.Content))
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			children[i] = unescape(child.Value)
			continue
		}
		value, err := r.value(child)
		if err != nil {
			return nil, err
		}
		children[i] = value
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return children, nil
	case yaml.MappingNode:
		fields := make(map[string]any, len(children)/2)
		for i := 0; i+1 < len(children); i += 2 {
			if key := fmt.Sprint(children[i]); strings.HasPrefix(key, markPrefix) {
				r.marks[key] = fmt.Sprint(children[i+1])
			} else {
				fields[key] = children[i+1]
			}
		}
		return fields, nil
	default:
		r.probed = r.probed || strings.HasPrefix(node.Value, probeMark)
		return scalar(node)
	}
}

func scalar(node *yaml.Node) (any, error) {
	switch tag := node.ShortTag(); tag {
	case yaml.NodeTagInt, yaml.NodeTagFloat, yaml.NodeTagBool, yaml.NodeTagNull:
		var value any
		if node.Decode(&value) == nil {
			return value, nil
		}
		if number, ok := unescape(node.Value).(int64); ok { // copied into a number by a replacement
			return number, nil
		}
		return nil, fmt.Errorf("text was put in a field that held a value of type %s", strings.TrimPrefix(tag, "!!"))
	}
	return unescape(node.Value), nil
}

// dropEmptyAnnotations does what kustomize would have done, had there been no marks.
func dropEmptyAnnotations(content map[string]any) {
	metadata, _ := content["metadata"].(map[string]any)
	annotations, isMapping := metadata["annotations"].(map[string]any)
	isEmpty := isMapping && len(annotations) == 0
	if isEmpty || metadata["annotations"] == nil {
		delete(metadata, "annotations")
	}
}
