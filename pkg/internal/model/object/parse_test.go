package object

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"
)

const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: b}\n"

func mustParse(t *testing.T, text string) []Object {
	t.Helper()
	objects, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin %q", err, text)
	}
	return objects
}

func TestParse(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "\ud83d\ude00\/"}}`
	fromWindows := "\ufeff---\r\n" + strings.ReplaceAll(head+"---\n\n"+head, "\n", "\r\n")
	for text, want := range map[string][]string{
		"# nothing\n---\n---\nnull\n": nil,
		fromWindows:                   {"f.yaml:2 ConfigMap b/a", "f.yaml:7 ConfigMap b/a"},
		pod + "\n\n" + pod:            {"f.yaml:1 Pod 😀/", "f.yaml:3 Pod 😀/"},

		"kind: List\nitems:\n- {apiVersion: v1, kind: NodeList, items: [{metadata: {name: a}}]}": {"f.yaml:3 Node a"},
		"x: &x {name: a, namespace: b}\napiVersion: v1\nkind: Pod\nmetadata: {<<: *x, name: c}":  {"f.yaml:1 Pod b/c"},

		"{apiVersion: a.b/v1, kind: AllowList, metadata: {name: a}, items: [1]}": {"f.yaml:1 AllowList a"},
	} {
		var got []string
		for _, o := range mustParse(t, text) {
			got = append(got, fmt.Sprint(o.Origin, " ", o.ID()))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestParseErrors(t *testing.T) {
	multiplying := "a0: &a0 [x, x]\n"
	for i := range 30 {
		multiplying += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for text, want := range map[string]string{
		head + "data:\n  a: hunter2\n  a: hunter2": `f.yaml:6:3: error: duplicate key "a"`,
		"{\"a\": 1,\n\"a\": 2}":                    `f.yaml:2: error: duplicate key "a"`,
		"kind: Pod\n---\nhunter2": "f.yaml:1: error: the object has no apiVersion\n" +
			"f.yaml:1: error: the object has no metadata.name\n" +
			"f.yaml:3: error: expected a Kubernetes object, found text",
		"apiVersion: v1\nkind: Pod\nmetadata:\n  name: no": "f.yaml:4: error: metadata.name: " +
			"expected text, found a boolean",
		"{apiVersion: a/b/c, kind: A, metadata: {name: a}}": "expected group/version",
		head + "data: {a: *hunter2}":                        "f.yaml:4:11: error: not valid YAML: unknown anchor",
		head + "data: {a: !!int hunter2}":                   "f.yaml:4:",
		head + "data: {a: .inf}":                            "f.yaml:4:11: error: Kubernetes cannot take this value",
		head + "data: {{ x }}":                              "expected text as a key",
		head + "data: &a [*a, *a]":                          "too large",
		multiplying:                                         "too large",
	} {
		_, err := Parse("f.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func randomText(random *rand.Rand, pieces []string) string {
	var text string
	for range 1 + random.IntN(4) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	pieces := strings.Fields(`no Yes oN y ~ null 0 1 8 010 0x 0o 0b e E _ . - + f inf nan 1.40 :30 2024-01-01
		9007199254740993 9223372036854775808 Mi`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := head + "value: " + randomText(random, pieces)
		var want map[string]any
		converted, wantErr := kyaml.YAMLToJSON([]byte(text))
		if wantErr == nil {
			wantErr = kjson.UnmarshalCaseSensitivePreserveInts(converted, &want)
		}
		got, err := Parse("f.yaml", []byte(text))
		if (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(want, got[0].content) {
			t.Errorf("%q: got %v, %v; want %v, %v", text, got, err, want["value"], wantErr)
		}
	}
}

func TestYAMLReadsBackTheSame(t *testing.T) {
	pieces := []string{
		"no", "010", "1e3", "1.40", "$(X)", "é", "😀", "\n", "\n", " ", "\t", "\r", "\x7f", "\u0085", "\u2028",
		"#", ": ", "- ", "'", `"`, "---", "2024-01-01", strings.Repeat("long ", 20),
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		o := mustParse(t, head)[0]
		key := randomText(random, pieces)
		o.content["data"] = map[string]any{key: []any{randomText(random, pieces), random.Int64()}}
		text, err := o.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(o.content, mustParse(t, string(text))[0].content); diff != "" {
			t.Fatal(diff)
		}
	}
}
