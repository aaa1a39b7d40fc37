package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// readMetadata takes the fields that act on every object.
func (k *kustomization) readMetadata() {
	w := k.written
	take := func(used bool, field string, add func(*types.Kustomization)) {
		if used {
			var added types.Kustomization
			add(&added)
			k.addToEach(k.step(k.report.At(field), add), textWeight(added))
		}
	}
	//nolint:staticcheck // passed on as labels, for which kustomize prints no warning
	common := types.Label{Pairs: w.CommonLabels, IncludeSelectors: true}
	take(w.Namespace != "", "namespace", func(out *types.Kustomization) { out.Namespace = w.Namespace })
	take(w.NamePrefix != "", "namePrefix", func(out *types.Kustomization) { out.NamePrefix = w.NamePrefix })
	take(w.NameSuffix != "", "nameSuffix", func(out *types.Kustomization) { out.NameSuffix = w.NameSuffix })
	take(len(w.Labels) > 0, "labels", func(out *types.Kustomization) { out.Labels = append(out.Labels, w.Labels...) })
	if slices.ContainsFunc(w.Labels, func(l types.Label) bool { return len(l.FieldSpecs) > 0 }) {
		k.isIndivisible = true // it may write to any field
	}
	take(len(common.Pairs) > 0, "commonLabels", func(out *types.Kustomization) {
		out.Labels = append(out.Labels, common)
	})
	take(len(w.CommonAnnotations) > 0, "commonAnnotations", func(out *types.Kustomization) {
		out.CommonAnnotations = w.CommonAnnotations
	})
}

func (k *kustomization) readReplicas() {
	scalable := []string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}
	for i, replica := range k.written.Replicas {
		at := k.report.At("replicas").Index(i)
		if !at.At("count").Written() { // kustomize would scale to zero
			at.Errorf("needs a count")
		}
		s := k.step(at, func(out *types.Kustomization) { out.Replicas = append(out.Replicas, replica) })
		s.touched = func(before, _ object.Object) bool {
			return before.ID().Name == replica.Name && slices.Contains(scalable, before.ID().Kind)
		}
		s.match = &match{miss: func(present []object.Object) string {
			present = filter(present, func(o object.Object) bool { return slices.Contains(scalable, o.ID().Kind) })
			hint := offer(firstNonEmpty(nearestByName(replica.Name, present), present), nil)
			return fmt.Sprintf("no Deployment, StatefulSet or ReplicaSet is named %q%s", replica.Name, hint)
		}}
	}
}

func (k *kustomization) readImages() {
	for i, image := range k.written.Images {
		k.readImage(k.report.At("images").Index(i), image)
	}
	for i, image := range k.written.ImageTags { //nolint:staticcheck // users still write it
		k.readImage(k.report.At("imageTags").Index(i), image)
	}
}

func (k *kustomization) readImage(at diag.Report, change types.Image) {
	if change.Name == "" {
		at.Errorf("needs a name")
	}
	s := k.step(at, func(out *types.Kustomization) { out.Images = append(out.Images, change) })
	s.touched = func(before, after object.Object) bool {
		isNamed := func(image string) bool { return imageName(image) == change.Name }
		isChanged := func(image string) bool { return resultsFrom(change, image) }
		return slices.ContainsFunc(before.Images(), isNamed) && slices.ContainsFunc(after.Images(), isChanged)
	}
	s.match = &match{
		probe: func(out *types.Kustomization) {
			out.Images = append(out.Images, types.Image{Name: change.Name, NewName: probeMark})
		},
		miss: func(present []object.Object) string {
			return fmt.Sprintf("no container has the image %q%s", change.Name, suggestImage(change.Name, present))
		},
	}
}

// resultsFrom reports whether an image has the name, tag and digest that a change sets.
func resultsFrom(change types.Image, image string) bool {
	version := strings.TrimPrefix(image, imageName(image))
	return imageName(image) == cmp.Or(change.NewName, change.Name) &&
		strings.Contains(version, change.NewTag) && strings.Contains(version, change.Digest)
}

// imageName drops the tag and digest, but not a registry's port.
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

func (k *kustomization) readReplacements() {
	for i, field := range k.written.Replacements {
		at := k.report.At("replacements").Index(i)
		switch {
		case field.Path == "":
			k.addReplacement(at, field.Replacement)
		case field.Source != nil || len(field.Targets) > 0:
			at.Errorf("has both a path and a source or targets; keep one")
		default:
			for _, e := range k.entriesInFile(at.At("path"), field.Path) {
				k.readReplacementFile(e)
			}
		}
	}
}

func (k *kustomization) readReplacementFile(e entry) {
	items, isList := e.value.([]any)
	if !isList {
		items = []any{e.value}
	}
	for i, item := range items {
		at := e.at
		if isList {
			at = at.Index(i)
		}
		var replacement types.Replacement
		decode(at, item, &replacement)
		k.addReplacement(at, replacement)
	}
}

func (k *kustomization) addReplacement(at diag.Report, replacement types.Replacement) {
	for i, target := range replacement.Targets {
		at := at.At("targets").Index(i)
		if target == nil || target.Select == nil {
			at.Errorf("needs a select")
			continue
		}
		checkSelector(at.At("select"), target.Select)
		for j, reject := range target.Reject {
			checkSelector(at.At("reject").Index(j), reject)
		}
	}
	s := k.step(at, func(out *types.Kustomization) {
		out.Replacements = append(out.Replacements, types.ReplacementField{Replacement: replacement})
	})
	s.copies = []fieldCopy{replacementCopy(replacement)}
	s.isReplacement = true
	if !copiesWholeValueByName(replacement) || s.copies[0].from.holdsMarks() {
		k.isIndivisible = true
	}
}

// copiesWholeValueByName is true of a replacement that names its source, and neither renames an object nor puts a
// text together, which might be another object's name.
func copiesWholeValueByName(r types.Replacement) bool {
	if r.Source != nil && r.Source.Name == "" {
		return false
	}
	name := place{path: []string{"metadata", "name"}}
	return !slices.ContainsFunc(replacementCopy(r).to, func(to place) bool {
		return to.delimiter != "" || to.overlaps(name)
	})
}
