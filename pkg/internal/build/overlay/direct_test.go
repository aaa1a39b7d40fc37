package overlay

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

func TestDirectPatchesGiveWhatKustomizeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	const pod = "/spec/template/spec"
	direct := 0
	for range 400 {
		patches := "patches:\n"
		for range 1 + random.IntN(2) {
			var operations []string
			for range 1 + random.IntN(2) {
				operations = append(operations, fmt.Sprintf("{op: %s, path: %s, from: %s, value: %s}",
					pick("add", "add", "add", "add", "replace", "remove", "copy", "move", "test"),
					pick("/spec/replicas", "/spec/a~1b", pod+"/containers/-", pod+"/containers/0/name", pod+"/containers/-1", pod+"/a", pod, "/metadata/labels"),
					pick(pod+"/containers/0", "/spec/template"),
					pick("2", "1.0", "1.5", "1e3", "9007199254740993", "null", "true", `"010"`, `"no"`, `""`, `"a\n b\n"`, `" a\nb"`, `"<&>é"`, "{}", "[]", "{a: null, b: [{}]}", `"2001-01-01"`, `"$(A)"`)))
			}
			target := pick("kind: Deployment", "name: kube-apiserver", "group: apps", "kind: 'D.*'", "kind: Deployment, name: coredns", "name: coredns", "kind: Job")
			patches += fmt.Sprintf("  - target: {%s}\n    patch: |\n      [%s]\n", target, strings.Join(operations, ", "))
		}
		p := newPlan(only(patches).folder(), cluster(t))
		if err := p.readRoot(".", types.ComponentKind); err != nil {
			t.Fatal(err)
		}
		results, ok := p.runDirectly()
		if !ok {
			continue
		}
		direct++
		got := p.finish(results)
		want, err := p.runKustomize()
		if err != nil && strings.Contains(object.Check(got).Error(), "expected a") {
			continue // it stumbles over a wrong type, which the check that follows every overlay refuses too
		} else if err != nil {
			t.Fatalf("kustomize refuses this: %v\n%s", err, patches)
		}
		if diff := cmp.Diff(fmt.Sprint(origins(want), yamlOf(t, want...)), fmt.Sprint(origins(got), yamlOf(t, got...))); diff != "" {
			t.Errorf("%s\n%s", patches, diff)
		}
	}
	if direct < 50 {
		t.Errorf("only %d were applied directly", direct)
	}
}
