package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

// conflicts says how an output would undo or overwrite what a later apply did. lastApplied is the
// last revision that was applied from the output's directory, or "". Whoever works in that
// directory has seen that revision, and so means whatever they now change in it.
func (s *appliedSet) conflicts(assets *Assets, lastApplied string) []change.Breakage {
	if s.current() == assets.Revision || s.current() == lastApplied {
		return nil
	}
	const remedy = "; bring the config up to date, and render again"
	if s.serialOf(assets.Revision) > 0 {
		const format = "this output, the revision %s, was applied earlier, and the cluster has since moved on to %s"
		message := fmt.Sprintf(format, assets.Revision, s.current()) + remedy
		return []change.Breakage{{Permit: Rollback, Message: message}}
	}

	var undone, overwritten []string
	seen := s.serialOf(lastApplied)
	for _, e := range s.Entries {
		switch e.conflict(assets.digests[e.ID], seen) {
		case Rollback:
			undone = append(undone, e.String())
		case Overwrite:
			overwritten = append(overwritten, e.String())
		}
	}
	var breaks []change.Breakage
	if len(undone) > 0 {
		message := "this output would undo what a later apply did to " + firstFew(undone) + remedy
		breaks = append(breaks, change.Breakage{Permit: Rollback, Message: message})
	}
	if len(overwritten) > 0 {
		message := "an apply from another directory has changed " + firstFew(overwritten) +
			" too, and this output would replace that; make sure that your config has that change"
		breaks = append(breaks, change.Breakage{Permit: Overwrite, Message: message})
	}
	return breaks
}

// conflict returns the permit that it takes to bring the object to a digest, or "". An empty digest
// stands for pruning it. seen is the last serial that the output's directory knows of, or 0.
func (e *entry) conflict(digest string, seen int) change.Permit {
	unseen := func(serial int) bool { return seen > 0 && serial > seen }
	appliedBefore := slices.Contains(e.Digests, digest)
	switch {
	case e.pruned() && appliedBefore:
		return Rollback // it brings back what was pruned
	case e.pruned() || digest == e.digest():
		return ""
	case appliedBefore:
		return Rollback // it goes back to earlier contents
	case digest == "" && unseen(e.Added):
		return Rollback // it prunes what someone else has added
	case digest != "" && unseen(e.Changed):
		return Overwrite
	}
	return ""
}

func firstFew(names []string) string { return strings.Join(names[:min(len(names), 5)], ", ") }
