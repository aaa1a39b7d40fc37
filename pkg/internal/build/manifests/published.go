package manifests

import (
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// This file warns of what manifests bring along when they were made for another tool, or taken from another cluster.

// dropExportedFields removes, in place, those fields of a live cluster that would make an apply fail.
func (s *Set) dropExportedFields(objects []object.Object) {
	for i, o := range objects {
		refused, others := o.ExportedFields()
		if len(refused)+len(others) == 0 {
			continue
		}
		objects[i] = o.WithoutFields(refused)
		message := "it was exported from a live cluster; remove " + strings.Join(slices.Concat(refused, others), ", ")
		if len(refused) > 0 {
			message += ". The output leaves out " + strings.Join(refused, ", ") + ", on which an apply would fail"
		}
		if slices.Contains(others, "metadata.ownerReferences") {
			message += ". Kubernetes deletes an object whose owners it cannot find by their UIDs"
		}
		s.warn(o, "%s", message)
	}
}

const helmHook = "helm.sh/hook"

// checkPublished looks at the objects as they go to the output.
func (s *Set) checkPublished(c *cluster.Cluster, _ Inputs) error {
	for _, o := range slices.Concat(s.Objects, s.Addons) {
		if !o.IsUsers() {
			continue
		}
		if events := o.Annotation(helmHook); events != "" {
			s.warnAt(o, "metadata.annotations["+helmHook+"]",
				"it has the annotation %s, so Helm would create it only at %s, but here it is applied at once and "+
					"stays; leave it out with `helm template --no-hooks`, or remove the annotation", helmHook, events)
		}
		s.noteMentions(o, c.Config)
	}
	return nil
}

// noteMentions finds the images that the mirror cannot rewrite.
func (s *Set) noteMentions(o object.Object, cfg *config.Config) {
	for _, mention := range o.Mentions() {
		s.MentionedImages = append(s.MentionedImages, mention.Image)
		mirrored := cfg.Images.Mirror.Of(mention.Image)
		if mirrored != mention.Image && !slices.Contains(cfg.Allow, config.UnmirroredImages) {
			s.warnAt(o, mention.Field, "%s names the image %s, where images.mirror cannot rewrite it; write %s there, "+
				"or to leave it, add `allow: [%s]`", mention.Field, mention.Image, mirrored, config.UnmirroredImages)
		}
	}
}
