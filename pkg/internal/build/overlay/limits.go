package overlay

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// kustomize cannot be stopped once it runs, and a few lines can have it double its objects again and again. So what
// a kustomization multiplies is worked out first. The limits are on that, and hardly on what the files hold themselves.
const (
	maxFile = 64 << 20
	// maxObjects is for those in a kustomization's files. If they cannot go in batches, that many take over a minute.
	maxObjects = 5000
	// maxRepeated is for files that are included more than once. Each time counts as at least repeatCost.
	maxRepeated = 16 << 20
	repeatCost  = 2 << 10
	// maxGrowth is the weight that patches, labels and replacements may add, beyond their own.
	maxGrowth = 16 << 20
	// valueWeight stands for the memory of one value, besides its text.
	valueWeight = 64
	// The copy operations of one JSON patch may add maxCopied bytes to one object, and all share maxCopiedInAll.
	maxCopied      = 1 << 20
	maxCopiedInAll = 4 << 20
	leastCopied    = 1 << 10
	// maxReferences is how many $refs kustomize may have to follow in a file under crds.
	maxReferences = 100_000
)

const (
	errRepeated  = badPath("with all their repeats and aliases, the files pass the limit of 16 MiB")
	tooMuchAdded = "this would add more than the limit of 16 MiB to the objects"
	tooMuchCopy  = "its copy operations pass the limit: a patch may copy 1 MiB, and less if there are many"
)

// usage is what a plan has used of the limits.
type usage struct {
	seen map[string]bool
	// distinct counts each file once. loaded counts it each time, and again as it is stored for kustomize.
	distinct, loaded int
	isReported       bool
	objects          int
	growth           int
	// copyPatches counts each JSON patch that has a copy operation, once for each object that it may select.
	copyPatches int
}

// isOverloaded leaves a margin for the form in which a file is stored, which may be much longer.
func (u *usage) isOverloaded() bool { return u.loaded > maxRepeated+8*u.distinct }

// reportOverload names only the first place, since all that comes after it fails too.
func (p *plan) reportOverload(at diag.Report) {
	if !p.usage.isReported {
		at.Add(errRepeated)
	}
	p.usage.isReported = true
}

// admit counts the objects of a file, and reports whether they stay within maxObjects.
func (p *plan) admit(at diag.Report, count int) bool {
	p.usage.objects += count
	if p.usage.objects > maxObjects {
		at.Errorf("with this file the kustomization has %d objects, past the limit of %d; split it into several, "+
			"or run `kustomize build` yourself and give its output as an add-on", p.usage.objects, maxObjects)
	}
	return p.usage.objects <= maxObjects
}

func (u *usage) copyLimit() int64 {
	return int64(min(max(maxCopiedInAll/max(u.copyPatches, 1), leastCopied), maxCopied))
}

func (p *plan) readFile(name string) ([]byte, error) {
	if p.usage.isOverloaded() {
		return nil, errRepeated
	}
	text, err := p.input.read(name)
	if p.usage.seen[name] {
		p.usage.loaded += max(len(text), repeatCost)
	} else {
		p.usage.distinct += len(text)
		p.usage.loaded += len(text)
	}
	p.usage.seen[name] = true
	return text, err
}

func weight(value any) int {
	total := valueWeight
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			total += len(key) + weight(field)
		}
	case []any:
		for _, item := range value {
			total += weight(item)
		}
	case string:
		total += len(value)
	}
	return total
}

// selected returns how many of the objects in its kustomization a step may change.
func (p *plan) selected(s *step) int {
	visible := p.sources[s.layer.firstSource:]
	if s.selects == nil {
		return len(visible)
	}
	return len(filter(visible, s.selects))
}

// addToEach accounts for a step that adds something of this weight to each object that it selects.
func (p *plan) addToEach(s *step, weight int) {
	wasWithin := p.usage.growth <= maxGrowth
	p.usage.growth += weight * max(p.selected(s)-1, 0)
	if wasWithin && p.usage.growth > maxGrowth {
		s.at.Errorf(tooMuchAdded)
	}
}

// textWeight is weight for a part of a kustomization, which is mostly text.
func textWeight[T any](value T) int {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return len(text) + valueWeight*strings.Count(string(text), `":`)
}

// checkReplacements reports whether they stay within maxGrowth. It goes by the objects as they were read, and builds
// the steps before a replacement only if those may have made or changed its source.
func (a attempt) checkReplacements() bool {
	present := a.sources
	isCurrent := false // only replacements have run since present was built
	var written []place
	growth := a.usage.growth
	for _, s := range a.steps {
		if !s.isReplacement {
			isCurrent = false
			continue
		}
		c := s.copies[0]
		mayBeMade := !isCurrent && (a.usage.copyPatches > 0 || c.weightIn(present) == 0)
		if c.literal == nil && (mayBeMade || slices.ContainsFunc(written, c.from.overlaps)) {
			results, err := a.run(a.included, s.number, nil)
			if err != nil {
				return true // the build fails there too, and explains it
			}
			present = objectsOf(results)
			isCurrent = true
			written = nil
		}
		growth += c.growthIn(present)
		if growth > maxGrowth {
			s.at.Errorf(tooMuchAdded)
			return false
		}
		written = append(written, c.to...)
	}
	return true
}

// weightIn returns the weight of what is copied, or 0 if the objects do not have it.
func (c fieldCopy) weightIn(objects []object.Object) int {
	if c.literal != nil {
		return weight(*c.literal)
	}
	heaviest := 0
	for _, o := range objects {
		for _, value := range c.from.valuesIn(o) {
			heaviest = max(heaviest, weight(value))
		}
	}
	return heaviest
}

// growthIn stops counting once it passes maxGrowth.
func (c fieldCopy) growthIn(objects []object.Object) int {
	copied := c.weightIn(objects)
	growth := 0
	for _, to := range c.to {
		extendsSource := to.overlaps(c.from) && (len(to.path) > len(c.from.path) || to.delimiter != "")
		for _, o := range filter(objects, to.selects) {
			added := copied * max(len(to.valuesIn(o)), 1)
			growth += added
			if growth > maxGrowth {
				return growth
			}
			if extendsSource && c.from.selects(o) { // the next target gets the source with this copy in it
				copied += added
			}
		}
	}
	return growth
}

// checkExpansion looks at a file that kustomize parses for itself. Any other error in it is for kustomize to find.
func checkExpansion(at diag.Report, text []byte) {
	documents, diagnostics := object.Documents("", text)
	if slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Message == object.TooLarge }) {
		at.Errorf(object.TooLarge)
	}
	for _, d := range documents {
		definitions, _ := d.Value.(map[string]any)
		budget := maxReferences
		for _, name := range slices.Sorted(maps.Keys(definitions)) {
			properties := propertiesOf(definitions[name])
			isKind := properties["kind"] != nil && properties["apiVersion"] != nil && properties["metadata"] != nil
			if isKind && !referencesEnd(definitions, name, &budget) {
				at.Errorf("the $refs below %s go in a circle, or are past the limit; kustomize would not finish", name)
				return
			}
		}
	}
}

// referencesEnd follows the $refs of an OpenAPI definition as kustomize does, which does not notice a circle.
func referencesEnd(definitions map[string]any, name string, budget *int) bool {
	for _, property := range propertiesOf(definitions[name]) {
		reference := object.TextAt(property, "$ref")
		if reference == "" {
			continue
		}
		*budget--
		if *budget < 0 || !referencesEnd(definitions, reference, budget) {
			return false
		}
	}
	return true
}

func propertiesOf(definition any) map[string]any {
	for _, key := range []string{"Schema", "schema"} {
		if properties, isMapping := object.ValueAt(definition, key, "properties").(map[string]any); isMapping {
			return properties
		}
	}
	return nil
}
