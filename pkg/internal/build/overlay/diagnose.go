package overlay

import (
	"slices"
	"sort"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// reportFailure finds the first step that makes the build fail, and records the error there.
// It reports whether a build without that step could find more errors.
func (a attempt) reportFailure(err error) bool {
	count := sort.Search(len(a.steps), func(count int) bool {
		_, failure := a.run(a.included, count, nil)
		if failure != nil {
			err = failure
		}
		return failure != nil
	})
	message := err.Error()
	if count == 0 {
		a.diagnostics = append(a.diagnostics, a.root.Errorf("%s", message)...)
		return false
	}
	s := a.steps[count-1]
	s.failed = true
	switch {
	case strings.Contains(message, "already registered id"):
		s.at.Errorf("%s; to change an object that is already there, use a patch", message)
	case strings.Contains(message, "cannot merge or replace"):
		s.at.Errorf("no object of this kind, name and namespace exists to merge into or replace")
	case strings.Contains(message, "accumulated size increase of copy"):
		s.at.Errorf(tooMuchCopy)
		return false // each further build would be as large
	case s.match == nil:
		s.at.Errorf("%s", message)
	case strings.Contains(message, "no matches for Id"), strings.Contains(message, "does not match a config"):
		present, _ := a.run(a.included, s.number, nil) // these steps passed in the search
		a.reportMiss(s, present)
	case s.match.explain != nil:
		s.at.Errorf("%s", s.match.explain(message, a.matchedBy(s)))
	default:
		s.at.Errorf("%s", message)
	}
	// Without a step that adds or renames objects, later ones would only repeat its error.
	return s.match != nil
}

// checkMatches reports each step that matched nothing. Most steps show their work in the results.
// The work of the others may have been deleted or overwritten by a later step, so they are probed.
func (a attempt) checkMatches(results []result) {
	for _, s := range a.steps {
		canProbe := s.match != nil && s.match.probe != nil
		if s.failed || !canProbe {
			continue
		}
		if slices.ContainsFunc(results, func(r result) bool { return a.showsStep(r, s) }) {
			continue
		}
		present, err := a.run(a.included, s.number, s)
		if err == nil && !slices.ContainsFunc(present, func(r result) bool { return r.probed }) {
			a.reportMiss(s, present)
		}
	}
}

// matchedBy returns the objects that a step would act on.
func (a attempt) matchedBy(s *step) []object.Object {
	present, _ := a.run(a.included, s.number, s) // only for a hint
	return objectsOf(slices.DeleteFunc(present, func(r result) bool { return !r.probed }))
}

// reportMiss records that a step matched none of the objects that were present at its turn.
func (a attempt) reportMiss(s *step, present []result) {
	at := s.at
	if s.match.listed != nil {
		at = *s.match.listed
	}
	present = slices.Concat(a.skipped, present)
	var hint string
	if s.layer.isolated && a.given > 0 {
		present = slices.DeleteFunc(present, func(r result) bool { return r.source >= 0 && r.source < a.given })
		hint = " (a directory under resources sees only its own objects; one under components sees all)"
	}
	at.Errorf("%s%s", s.match.miss(objectsOf(present)), hint)
}

func objectsOf(results []result) []object.Object {
	objects := make([]object.Object, len(results))
	for i, r := range results {
		objects[i] = r.Object
	}
	return objects
}
