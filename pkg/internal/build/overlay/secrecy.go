package overlay

import (
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// markCopiedSecrets gives each result, as its SecretValues, the texts that hold something copied out of a Secret,
// by this overlay or by an earlier one.
func (p *plan) markCopiedSecrets(results []result) {
	var copies []fieldCopy
	for _, s := range p.steps {
		copies = append(copies, s.copies...)
	}
	objects := slices.Concat(p.sources, objectsOf(results))
	var secrets []string
	for _, o := range p.sources {
		secrets = append(secrets, o.SecretValues...)
	}
	for i, r := range results {
		if before, known := p.before(r); known {
			results[i].SecretValues = slices.Clone(before.SecretValues)
		}
	}
	for _, c := range copies {
		secrets = append(secrets, c.from.secretsIn(objects, secrets)...)
		for i := range results {
			for _, to := range c.to {
				results[i].SecretValues = append(results[i].SecretValues, to.holding(results[i].Object, secrets)...)
			}
		}
	}
}

// secretsIn returns what may be read at this place from a Secret's values, or from a text with a known secret in it.
func (p place) secretsIn(objects []object.Object, known []string) []string {
	isData := len(p.path) > 0 && (p.path[0] == "data" || p.path[0] == "stringData")
	var found []string
	for _, o := range objects {
		for _, text := range object.Texts(p.valuesIn(o)) {
			switch isSecret := o.IsSecret() && isData || containsAny(text, known); {
			case !isSecret:
			case p.delimiter == "":
				found = append(found, text)
			default:
				found = append(found, p.partOf(text))
			}
		}
	}
	return slices.DeleteFunc(found, func(text string) bool { return text == "" || slices.Contains(known, text) })
}

func (p place) partOf(text string) string {
	parts := strings.Split(text, p.delimiter)
	if p.index < 0 || p.index >= len(parts) {
		return ""
	}
	return parts[p.index]
}

// holding returns an object's texts at this place that have a secret in them, and the secrets that it has anywhere,
// since a later patch may have moved the field.
func (p place) holding(o object.Object, secrets []string) []string {
	if len(secrets) == 0 || !p.selects(o) {
		return nil
	}
	var found []string
	for _, text := range object.Texts(p.valuesIn(o)) {
		if containsAny(text, secrets) {
			found = append(found, text)
		}
	}
	for _, text := range object.Texts(o.Value()) {
		if slices.Contains(secrets, text) {
			found = append(found, text)
		}
	}
	return found
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
