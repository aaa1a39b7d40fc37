package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// attempt is a plan run on some of the given objects.
type attempt struct {
	*plan
	included []int    // the numbers of the objects that kustomize gets
	skipped  []result // the objects that no step can change, which kustomize does not get
}

// build runs the plan. After a failure it runs again without the failed step, to report every error at once.
func (p *plan) build() ([]object.Object, error) {
	if count := len(p.sources); p.isLarge(count) && p.input.Log != nil {
		stop := p.input.Log.While(fmt.Sprintf("building %s, with %d objects", p.root.File, count))
		defer stop()
	}
	a, err := p.newAttempt(p.mayChange)
	if err != nil {
		return nil, err
	}
	results, err := a.runAll()
	if len(a.skipped) > 0 && slices.ContainsFunc(results, p.renamed) {
		// Any other object may refer to the old name, or have the new one.
		a, err = p.newAttempt(func(object.Object) bool { return true })
		if err != nil {
			return nil, err
		}
		results, err = a.runAll()
	}
	for err != nil {
		if errors.Is(err, errReported) || !a.reportFailure(err) {
			return nil, p.err()
		}
		results, err = a.runAll()
	}
	a.checkMatches(results)
	if err := p.err(); err != nil {
		return nil, err
	}
	return p.finish(slices.Concat(a.skipped, results)), nil
}

// errReported stands for an error that the plan has recorded at its step.
var errReported = errors.New("reported")

func (a attempt) runAll() ([]result, error) {
	if !a.checkReplacements() {
		return nil, errReported
	}
	return a.run(a.included, len(a.steps), nil)
}

// mayChange reports whether any step could select an object. The others are kept from kustomize,
// whose time grows with the square of the number of objects.
func (p *plan) mayChange(o object.Object) bool {
	return slices.ContainsFunc(p.steps, func(s *step) bool { return s.selects == nil || s.selects(o) })
}

func (p *plan) newAttempt(include func(object.Object) bool) (attempt, error) {
	a := attempt{plan: p}
	for n, o := range p.sources[:p.given] {
		if !include(o) {
			a.skipped = append(a.skipped, result{Object: o, source: n})
			continue
		}
		if err := p.writeSource(n); err != nil {
			return a, err
		}
		a.included = append(a.included, n)
	}
	return a, nil
}

func (p *plan) renamed(r result) bool {
	before, known := p.before(r)
	return !known || before.ID() != r.ID()
}

// before returns the object that a result was made from.
func (p *plan) before(r result) (object.Object, bool) {
	if r.source < 0 || r.source >= len(p.sources) {
		return object.Object{}, false
	}
	return p.sources[r.source], true
}

// finish puts the given objects back in their order, ahead of the added ones.
func (p *plan) finish(results []result) []object.Object {
	for i, r := range results {
		if r.source < 0 { // a patch may have replaced all its annotations
			results[i].source = slices.IndexFunc(p.sources, func(o object.Object) bool { return o.ID() == r.ID() })
		}
	}
	p.markCopiedSecrets(results)
	rank := func(r result) int {
		if r.source < 0 {
			return p.given
		}
		return min(r.source, p.given)
	}
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(rank(a), rank(b)) })
	objects := make([]object.Object, 0, len(results))
	for _, r := range results {
		before, known := p.before(r)
		unchanged := known && (r.marks == nil || same(before, r.Object))
		givenAndUnchanged := unchanged && r.source < p.given
		if r.local && !givenAndUnchanged {
			continue // kustomize leaves local config out of its output
		}
		if unchanged {
			before.SecretValues = r.SecretValues
			objects = append(objects, before)
		} else {
			changes := p.changes(r)
			r.Origin = p.origin(r, changes)
			objects = append(objects, r.ChangedFrom(before, changes))
		}
	}
	return objects
}

func same(before, after object.Object) bool {
	content, _ := before.Value().(map[string]any)
	metadata, _ := content["metadata"].(map[string]any)
	content = maps.Clone(content)
	content["metadata"] = maps.Clone(metadata)
	dropEmptyAnnotations(content)
	return reflect.DeepEqual(content, after.Value())
}

// changes returns the steps that are known to have made or changed a result.
func (p *plan) changes(r result) []object.Change {
	var changes []object.Change
	for _, s := range p.steps {
		if p.showsStep(r, s) {
			at := s.at.Position()
			change := s.change
			change.At = diag.Position{File: at.File, Line: at.Line}
			changes = append(changes, change)
		}
	}
	return changes
}

// origin returns the last place that is known to have made or changed a result.
func (p *plan) origin(r result, changes []object.Change) diag.Position {
	if len(changes) > 0 {
		return changes[len(changes)-1].At
	}
	if before, known := p.before(r); known && r.source >= p.given {
		return before.Origin
	}
	return p.root
}

// showsStep reports whether a result shows a step's work.
func (p *plan) showsStep(r result, s *step) bool {
	if s.touched == nil {
		return r.marks[stepMark(s.number)] != ""
	}
	before, known := p.before(r)
	return known && s.touched(before, r.Object)
}
