package overlay

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

const (
	neverRunsPlugins = "rendering never runs a plugin, program or container; "

	helmRemedy      = "rendering never runs helm; run `helm template` yourself and list its output under resources"
	pluginRemedy    = neverRunsPlugins + "run it yourself and list its output under resources"
	validatorRemedy = neverRunsPlugins + "run validators on the rendered files"
	varsRemedy      = "deprecated by kustomize and not supported; " +
		"use replacements (`kustomize edit fix --vars` converts them)"
)

// pathless lists the built-in transformers whose settings cannot name a file.
var pathless = []string{
	"AnnotationsTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer",
}

// fieldInstead has the field that does the work of a built-in plugin, where paths
// and matches are checked.
var fieldInstead = map[string]string{
	"ConfigMapGenerator":             "configMapGenerator",
	"SecretGenerator":                "secretGenerator",
	"ImageTagTransformer":            "images",
	"PatchJson6902Transformer":       "patches",
	"PatchStrategicMergeTransformer": "patches",
	"PatchTransformer":               "patches",
	"ReplacementTransformer":         "replacements",
	"ReplicaCountTransformer":        "replicas",
	"ValueAddTransformer":            "replacements",
}

func (k *kustomization) refuseUnsupported() {
	refuse := func(used bool, field, remedy string) {
		if used {
			k.report.At(field).Errorf("%s", remedy)
		}
	}
	w := k.written
	refuse(len(w.HelmCharts) > 0, "helmCharts", helmRemedy)
	refuse(w.HelmGlobals != nil, "helmGlobals", helmRemedy)
	refuse(len(w.HelmChartInflationGenerator) > 0, "helmChartInflationGenerator", helmRemedy)
	refuse(len(w.Validators) > 0, "validators", validatorRemedy)
	refuse(len(w.Vars) > 0, "vars", varsRemedy) //nolint:staticcheck // to refuse it
	refuse(len(w.BuildMetadata) > 0, "buildMetadata", "not supported; remove it, or use labels and commonAnnotations")
	for i, item := range w.Generators {
		for _, e := range k.entriesInEither(k.report.At("generators").Index(i), item) {
			refusePlugin(e)
		}
	}
}

func (k *kustomization) readTransformers() {
	for i, item := range k.written.Transformers {
		for _, e := range k.entriesInEither(k.report.At("transformers").Index(i), item) {
			if !slices.Contains(pathless, builtinKind(e)) {
				refusePlugin(e)
				continue
			}
			text, err := json.Marshal(e.value)
			if k.ok(e.at, err) {
				k.isIndivisible = true // it may put a prefix on any field
				stored := k.store(text)
				add := func(out *types.Kustomization) { out.Transformers = append(out.Transformers, stored) }
				k.addToEach(k.step(e.at, add), len(text))
			}
		}
	}
}

// builtinKind returns "" for the settings of a plugin that is not part of kustomize.
func builtinKind(e entry) string {
	if object.TextAt(e.value, "apiVersion") != "builtin" {
		return ""
	}
	return object.TextAt(e.value, "kind")
}

func refusePlugin(e entry) {
	switch kind := builtinKind(e); {
	case kind == "":
		e.at.Errorf(pluginRemedy)
	case kind == "HelmChartInflationGenerator":
		e.at.Errorf(helmRemedy)
	case fieldInstead[kind] != "":
		e.at.Errorf("%s is not supported as a plugin; use the kustomization's field %s", kind, fieldInstead[kind])
	default:
		e.at.Errorf("%s is not supported here", kind)
	}
}
