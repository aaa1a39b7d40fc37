package apply

import (
	"fmt"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// assetsOf has a ConfigMap for each word. The word's first letter is its name, and the whole word its contents.
func assetsOf(t *testing.T, words string) *Assets {
	const record = `{apiVersion: v1, kind: ConfigMap, metadata: {name: r},
  data: {cluster.yaml: "masters: [{name: m, addresses: [192.0.2.1]}]"}}`
	files := asset.Set{asset.Record: {Data: []byte(record)}}
	for word := range strings.FieldsSeq(words) {
		text := fmt.Appendf(nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: %.1s}, data: {a: %s}}", word, word)
		files["addons/"+word[:1]+".yaml"] = asset.File{Data: text}
	}
	assets, err := NewAssets("", files)
	if err != nil {
		t.Fatal(err)
	}
	return assets
}

// setAfter returns the applied set after an apply of each output in turn.
func setAfter(t *testing.T, history ...string) *appliedSet {
	s := &appliedSet{}
	for _, words := range history {
		assets := assetsOf(t, words)
		s.enter(assets)
		for _, e := range s.stale(assets) {
			e.Gone = s.Serial
		}
	}
	return s
}

// describeConflicts returns each permit with its message, or "".
func describeConflicts(t *testing.T, s *appliedSet, output, lastApplied string) string {
	if lastApplied != "" {
		lastApplied = assetsOf(t, lastApplied).Revision
	}
	var lines []string
	for _, b := range s.conflicts(assetsOf(t, output), lastApplied) {
		lines = append(lines, fmt.Sprintf("%s: %s", b.Permit, b.Message))
	}
	return strings.Join(lines, "\n")
}

func TestWhatConflictsWithALaterApply(t *testing.T) {
	history := []string{"a1 b1 c1", "a2 b1 c1", "a2 b1 d1"}
	s := setAfter(t, history...)
	const (
		earlier    = "rollback: this output, the revision"
		undoes     = "rollback: this output would undo what a later apply did to ConfigMap "
		overwrites = "overwrite: an apply from another directory has changed ConfigMap "
	)
	for _, test := range []struct{ name, output, lastApplied, want string }{
		{"a rerun", history[2], history[1], ""},
		{"a stale output", history[0], history[0], earlier},
		{"a stale output in a new directory", history[1], "", earlier},
		{"a stale output with an edit", "a1 b2 d1", "", undoes + "a;"},
		{"one that brings back what was pruned", "a2 b2 c1 d1", "", undoes + "c;"},
		{"a pruned name with new contents", "a2 b1 c2 d1", history[0], ""},
		{"one that never saw an addition", "a2 b2", history[1], undoes + "d;"},
		{"the same in a new directory, which cannot tell", "a2 b2", "", ""},
		{"another edit of the same object", "a3 b1 d1", history[0], overwrites + "a too"},
		{"an edit of what this directory changed last", "a3 b1 d1", history[1], ""},
		{"an edit after a pull", "a2 b2 d1", history[0], ""},
		{"a removal after a pull", "a2 d1", history[0], ""},
		{"taking back one's own apply", history[0], history[2], ""},
	} {
		got := describeConflicts(t, s, test.output, test.lastApplied)
		if !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTheAppliedSetForgetsOldHistory(t *testing.T) {
	history := []string{"a0 b1"}
	for i := 1; i <= revisionsKept; i++ {
		history = append(history, fmt.Sprint("a", i))
	}
	for _, test := range []struct {
		name       string
		revisions  int
		output     string
		remembered bool
	}{
		{"the oldest digest", digestsKept, "a0 z1", true},
		{"a digest before that", digestsKept + 1, "a0 z1", false},
		{"the oldest pruned object", goneKept + 2, "a999 b1", true},
		{"a pruned object before that", goneKept + 3, "a999 b1", false},
		{"the oldest revision", revisionsKept, history[0], true},
		{"a revision before that", revisionsKept + 1, history[0], false},
	} {
		got := describeConflicts(t, setAfter(t, history[:test.revisions]...), test.output, "")
		if (got != "") != test.remembered {
			t.Errorf("%s: got %q, want remembered to be %t", test.name, got, test.remembered)
		}
	}
}

func TestAnObjectThatComesBackIsPrunedAgain(t *testing.T) {
	stale := setAfter(t, "a1 b1", "a1", "a1 b2").stale(assetsOf(t, "a1"))
	if len(stale) != 1 || stale[0].String() != "ConfigMap b" {
		t.Fatalf("got %v, want only b", stale)
	}
	if stale[0].Added != 3 {
		t.Errorf("it counts as added at %d, want 3", stale[0].Added)
	}
}
