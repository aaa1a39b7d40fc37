package apply

import (
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// treeOf has a ConfigMap for each word: its name, followed by its contents.
func treeOf(t *testing.T, words string) *Assets {
	files := asset.Set{asset.Record: {Data: []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: r}, data: {cluster.yaml: "masters: [{name: m, addresses: [192.0.2.1]}]"}}`)}}
	for word := range strings.FieldsSeq(words) {
		files["addons/"+word[:1]+".yaml"] = asset.File{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + word[:1] + "}, data: {a: " + word + "}}")}
	}
	tree, err := NewAssets("", files)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestWhatUndoesALaterApply(t *testing.T) {
	history := []string{"a1 b1 c1", "a2 b1 c1", "a2 b1 d1"}
	l := &ledger{}
	for _, words := range history {
		l.enter(treeOf(t, words))
		for _, e := range l.stale(treeOf(t, words)) {
			e.Gone = l.Serial
		}
	}
	for _, test := range []struct{ name, tree, lastApplied, want string }{
		{"a rerun", history[2], history[1], ""},
		{"a stale output", history[0], history[0], "was applied earlier"},
		{"a stale output in a fresh directory", history[1], "", "was applied earlier"},
		{"a stale output with an edit", "a1 b2 d1", "", "ConfigMap a"},
		{"one that brings back what was pruned", "a2 b2 c1 d1", "", "ConfigMap c"},
		{"one that never saw an addition", "a2 b2", history[1], "ConfigMap d"},
		{"another edit of the same object", "a3 b1 d1", history[0], "overwrite: an apply from another directory has changed ConfigMap a too"},
		{"an edit after a pull", "a2 b2 d1", history[0], ""},
		{"a removal after a pull", "a2 d1", history[0], ""},
		{"taking back one's own apply", history[0], history[2], ""},
	} {
		r := &run{Applier: Applier{Assets: treeOf(t, test.tree)}, ledger: l}
		if test.lastApplied != "" {
			r.lastApplied = treeOf(t, test.lastApplied).Revision
		}
		got, overwrite := r.undoes()
		if overwrite != "" {
			got += "overwrite: " + overwrite
		}
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
