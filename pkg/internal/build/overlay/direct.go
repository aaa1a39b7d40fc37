package overlay

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// directPatch returns the operations for kustomize's own patch library, if that is all that kustomize
// would do with them: they stay within spec, and their target goes by kind and name. Otherwise it returns nil.
func directPatch(operations []operation, target *types.Selector) jsonpatch.Patch {
	leavesSpec := func(op operation) bool {
		return !strings.HasPrefix(op.Path, "/spec/") || op.From != "" && !strings.HasPrefix(op.From, "/spec/")
	}
	text, err := json.Marshal(operations)
	if err != nil || bytes.Contains(text, []byte(shieldPrefix)) || slices.ContainsFunc(operations, leavesSpec) ||
		target.Namespace+target.LabelSelector+target.AnnotationSelector != "" {
		return nil
	}
	patch, _ := jsonpatch.DecodePatch(text) // nil on an error
	return patch
}

// runDirectly takes a Component that has only such patches around kustomize, which takes ten times as
// long and builds one thing at a time. It gives up on anything unusual, and leaves each fault for kustomize to find.
func (p *plan) runDirectly() (results []result, ok bool) {
	if len(p.layers) != 1 || !reflect.DeepEqual(p.layers[0].fixed, blank(types.ComponentKind)) || len(p.sources) != p.given || p.customSchema ||
		slices.ContainsFunc(p.steps, func(s *step) bool {
			return s.direct == nil || s.selects == nil || !slices.ContainsFunc(p.sources, s.selects)
		}) {
		return nil, false
	}
	defer func() { ok = recover() == nil && ok }() // as kustomize's crashes are caught
	for n, o := range p.sources {
		r := result{Object: o, source: n}
		if p.mayChange(o) && !p.patchDirectly(&r) {
			return nil, false
		}
		results = append(results, r)
	}
	return results, true
}

func (p *plan) patchDirectly(r *result) bool {
	content := r.Unstructured()
	text, err := json.Marshal(content.Object)
	if err != nil || bytes.Contains(text, []byte("config.kubernetes.io/")) || strings.HasSuffix(r.ID().Kind, "List") { // kustomize acts on those
		return false
	}
	r.marks = map[string]string{}
	for _, s := range p.steps {
		if !s.selects(r.Object) {
			continue
		}
		if text, err = s.direct.Apply(text); err != nil {
			return false
		}
		r.marks[stepMark(s.number)] = "matched"
	}
	content = &unstructured.Unstructured{}
	if content.UnmarshalJSON(text) != nil {
		return false
	}
	dropEmptyAnnotations(content.Object)
	r.Object, err = object.From(content)
	return err == nil
}
