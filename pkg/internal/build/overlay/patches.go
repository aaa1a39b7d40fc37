package overlay

import (
	"encoding/json"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// readPatches treats the deprecated fields as `kustomize edit fix` does, since
// kustomize would warn of them on stderr.
func (k *kustomization) readPatches() {
	for i, item := range k.written.PatchesStrategicMerge { //nolint:staticcheck // users still write it
		at := k.report.At("patchesStrategicMerge").Index(i)
		for _, e := range k.entriesInEither(at, string(item)) {
			k.addPatch(at, e, types.Patch{})
		}
	}
	for i, patch := range k.written.Patches {
		k.readPatch(k.report.At("patches").Index(i), patch)
	}
	for i, patch := range k.written.PatchesJson6902 { //nolint:staticcheck // users still write it
		k.readPatch(k.report.At("patchesJson6902").Index(i), patch)
	}
}

func (k *kustomization) readPatch(at diag.Report, patch types.Patch) {
	checkSelector(at.At("target"), patch.Target)
	var entries []entry
	switch {
	case patch.Path != "" && patch.Patch != "":
		at.Errorf("has both a patch and a path; keep one")
	case patch.Path != "":
		entries = k.entriesInFile(at.At("path"), patch.Path)
	case patch.Patch != "":
		entries = entriesInText(at, at.At("patch").Node(), patch.Patch)
	case !at.At("patch").Rejected() && !at.At("path").Rejected():
		at.Errorf("needs a patch or a path")
	}
	for _, e := range entries {
		k.addPatch(at, e, types.Patch{Target: patch.Target, Options: patch.Options})
	}
}

// addPatch adds one document of the patch that is listed at a field.
func (k *kustomization) addPatch(listed diag.Report, e entry, patch types.Patch) {
	if k.usage.isOverloaded() {
		k.reportOverload(listed)
		return
	}
	first := len(k.steps)
	switch body := escape(e.value).(type) {
	case map[string]any:
		k.addMergePatch(listed, e.at, body, patch)
	case []any:
		if patch.Target == nil {
			listed.Errorf("a JSON patch needs a target, such as {kind: DaemonSet, name: kube-apiserver}")
			return
		}
		k.addJSONPatch(listed, e.at, body, patch)
	default:
		e.at.Errorf("expected a merge patch (a part of an object) or a JSON patch (a list of operations)")
	}
	for _, s := range k.steps[first:] {
		s.change = e.asChange()
	}
}

func (k *kustomization) addMergePatch(listed, at diag.Report, body map[string]any, patch types.Patch) {
	kind := object.TextAt(body, "kind")
	name := object.TextAt(body, "metadata", "name")
	if kind == "" || name == "" {
		at.Errorf("a merge patch needs kind and metadata.name, even when it has a target")
		return
	}
	if body["$patch"] == "replace" {
		at.Errorf(`kustomize ignores a patch with "$patch: replace" at its top; ` +
			"put that in each field to replace, such as spec or data")
	}
	s := k.step(at, func(out *types.Kustomization) { out.Patches = append(out.Patches, patch) })
	k.hasMergePatch = true
	if patch.Options != nil && patch.Options.AllowNameChange {
		k.isIndivisible = true
	}
	metadata, _ := body["metadata"].(map[string]any)
	if annotations, written := metadata["annotations"]; written && annotations == nil {
		annotate(body, "$patch", "replace") // null removes them all, and would remove the mark too
	}
	annotate(body, stepMark(s.number), "matched")
	patch.Path = k.storeJSON(at, body)
	if patch.Target != nil {
		k.matchTarget(s, listed, patch.Target)
		k.addToEach(s, weight(body))
		return
	}
	group, version := resid.ParseGroupVersion(object.TextAt(body, "apiVersion"))
	own := types.Selector{ResId: resid.ResId{
		Gvk:       resid.Gvk{Group: group, Version: version, Kind: kind},
		Name:      name,
		Namespace: object.TextAt(body, "metadata", "namespace"),
	}}
	s.selects = func(o object.Object) bool { return o.ID().Kind == kind && o.ID().Name == name }
	s.match = &match{miss: func(present []object.Object) string {
		return "the patch for " + describe(own) + " matches no object" + suggestObject(own, present, true)
	}}
}

// matchTarget makes it an error for a target to select nothing.
func (k *kustomization) matchTarget(s *step, listed diag.Report, target *types.Selector) {
	probe := k.storeJSON(listed, []operation{markOperation(s.number, probeMark)})
	s.selects = maySelect(target)
	s.match = &match{
		listed: &listed,
		probe: func(out *types.Kustomization) {
			out.Patches = append(out.Patches, types.Patch{Path: probe, Target: target})
		},
		miss: func(present []object.Object) string {
			return "the target " + describe(*target) + " matches no object" + suggestObject(*target, present, false)
		},
	}
}

func (p *plan) storeJSON(at diag.Report, value any) string {
	text, err := json.Marshal(value)
	at.Add(err)
	return p.store(text)
}
