package overlay

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

func checkSelector(at diag.Report, s *types.Selector) {
	if s == nil {
		return
	}
	patterns := map[string]string{
		"group": s.Group, "version": s.Version, "kind": s.Kind, "name": s.Name, "namespace": s.Namespace,
	}
	for field, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil {
			at.At(field).Errorf("a target is a regular expression, such as kube-.*: %v", err)
		}
	}
	selectors := map[string]string{"labelSelector": s.LabelSelector, "annotationSelector": s.AnnotationSelector}
	for field, selector := range selectors {
		if strings.ContainsAny(selector, "<>") { // kustomize logs each value that is no number
			at.At(field).Errorf("< and > are not supported; use =, !=, in or notin")
		} else if _, err := labels.Parse(selector); err != nil {
			at.At(field).Add(err)
		}
	}
}

// maySelect is true of every object that kustomize would select, and perhaps of more.
func maySelect(target *types.Selector) func(object.Object) bool {
	patterns, patternErr := types.NewSelectorRegex(target)
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	if patternErr != nil || labelErr != nil {
		return nil
	}
	return func(o object.Object) bool {
		gvk := o.GroupVersionKind()
		kindMatches := patterns.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind})
		if !kindMatches || !patterns.MatchName(o.ID().Name) {
			return false
		}
		if byLabel.Empty() {
			return true
		}
		set, isWellFormed := object.Part[labels.Set](o, "metadata", "labels")
		return !isWellFormed || byLabel.Matches(set)
	}
}
