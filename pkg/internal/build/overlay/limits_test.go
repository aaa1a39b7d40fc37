package overlay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// repeat joins count copies of a format, in which %[1]d is the copy's number and %[2]d the next.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestNothingMultipliesWithoutALimit(t *testing.T) {
	const (
		patch   = "- target: {kind: Deployment}\n  patch: |\n"
		copyOp  = "    - {op: copy, from: /spec, path: /spec/x%[1]d}\n"
		replace = "- source: {kind: ConfigMap, name: a, fieldPath: data%s}\n" +
			"  targets: [{select: {kind: ConfigMap, name: a}, fieldPaths: [%s], options: {%s}}]\n"
		manyObjects = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a%[1]d, namespace: a}}\n"
	)
	long := strings.Repeat("x", 100_000)
	replacing := func(replacements string) files {
		return only("configMapGenerator: [{name: a, literals: [k=" + long + "]}]\nreplacements:\n" + replacements)
	}
	with := func(name, text, kustomization string) files {
		return files{name: text, "kustomization.yaml": component + kustomization}
	}
	toEach := func(kustomization string) files {
		return with("a.yaml", repeat(200, manyObjects), "resources: [a.yaml]\n"+kustomization)
	}
	diamond := only("components: [d0]")
	for i := range 40 {
		twice := fmt.Sprintf("components: [../d%d, ../d%[1]d]", i+1)
		diamond[fmt.Sprintf("d%d/kustomization.yaml", i)] = component + twice
	}
	diamond["d40/kustomization.yaml"] = component
	aliases := configMap("a") + "data: {a: &a " + long + ", " + repeat(5000, "k%[1]d: *a, ") + "}"

	for name, f := range map[string]files{
		"copies in one patch":    only("patches:\n" + patch + repeat(40, copyOp)),
		"copies in many patches": only("patches:\n" + repeat(14, patch+copyOp)),
		"replacements":           replacing(repeat(40, fmt.Sprintf(replace, "", "data.x%[1]d", "create: true"))),
		"one replacement":        replacing(fmt.Sprintf(replace, "", repeat(40, "data.x%[1]d, "), "create: true")),
		"appended text": replacing(
			strings.Repeat(fmt.Sprintf(replace, ".k", "data.k", "delimiter: /, index: -1"), 40)),
		"a value for each": toEach("replacements: [{sourceValue: " + long +
			", targets: [{select: {kind: ConfigMap}, fieldPaths: [data.a], options: {create: true}}]}]"),
		"a patch for each": toEach(
			"patches: [{target: {}, patch: '[{op: add, path: /a, value: " + long + "}]'}]"),
		"an annotation for each": toEach("commonAnnotations: {a: " + long + "}"),
		"directories":            diamond,
		"one file many times": with("f", long,
			"configMapGenerator: [{name: a, files: ["+repeat(500, "k%[1]d=f,")+"]}]"),
		"aliases of long text":  with("a.yaml", aliases, "resources: [a.yaml]"),
		"aliases for kustomize": with("a.yaml", aliases, "configurations: [a.yaml]"),
		"many values":           with("a.yaml", "["+strings.Repeat("a,", 2_100_000)+"]", "resources: [a.yaml]"),
		"a circle of $refs": with("a.yaml",
			"A: {Schema: {properties: {kind: {}, apiVersion: {}, metadata: {}, not: {$ref: A}}}}", "crds: [a.yaml]"),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Apply(cluster(t), f.dir())
			diagnostics, _ := diag.As(err)
			if len(diagnostics) == 0 {
				t.Fatalf("got %v", err)
			}
			first := diagnostics[0]
			namesLimit := strings.Contains(first.Message, "limit") || strings.Contains(first.Message, "too large")
			if !namesLimit || !strings.HasPrefix(first.File, "prod/") {
				t.Errorf("got %.500s", err)
			}
		})
	}
}

func TestOrdinaryCopiesPass(t *testing.T) {
	const chain = "- source: {name: a, fieldPath: data.k%[1]d}\n" +
		"  targets: [{select: {name: a}, fieldPaths: [data.k%[2]d], options: {create: true}}]\n"
	objects := mustApply(t, only(`configMapGenerator: [{name: a, namespace: a, literals: [k0=value]}]
patches: [{target: {kind: Deployment}, patch: '[{op: copy, from: /spec/replicas, path: /spec/minReadySeconds}]'}]
replacements:
`+repeat(30, chain)))
	if text := yamlOf(t, objects...); !strings.Contains(text, "k30: value") || !strings.Contains(text, "Seconds: 2") {
		t.Error(text)
	}
}

func TestLinksAndHugeFilesOnDisk(t *testing.T) {
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(configMap("a")), 0o600)
	for i := range 20 {
		err = errors.Join(err, os.Symlink(".", filepath.Join(dir, fmt.Sprint("link", i))))
	}
	if err != nil {
		t.Fatal(err)
	}
	if objects, err := Load(NewDir("prod", os.DirFS(dir))); err != nil || len(objects) != 1 {
		t.Errorf("got %d objects, %v", len(objects), err)
	}
	if err := os.Truncate(filepath.Join(dir, "a.yaml"), maxFile+1); err != nil {
		t.Fatal(err)
	}
	_, err = Load(NewDir("prod", os.DirFS(dir)))
	wantDiagnostics(t, err, "prod/a.yaml limit of 64 MiB")
}
