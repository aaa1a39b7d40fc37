package yamldoc

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

type colour string

func (colour) Choices() []string { return []string{"red", "green"} }

type sample struct {
	Name   string            `json:"name"`
	Colour colour            `json:"colour"`
	Sizes  []int             `json:"sizes"`
	Notes  map[string]string `json:"notes"`
	Next   *sample           `json:"next"`
}

func decodeSample(t *testing.T, text string) (sample, diag.Diagnostics) {
	t.Helper()
	roots, problem := Parse([]byte(text))
	if problem != nil {
		t.Fatal(problem)
	}
	var got sample
	r := diag.NewReport("f", []byte(text), roots[0])
	d := Decoder{Subject: "the sample", Limits: Limits{Values: 50, Text: 1 << 20, Depth: 10}}
	d.Decode(r, roots[0], reflect.ValueOf(&got).Elem())
	return got, r.Diagnostics()
}

func TestDecode(t *testing.T) {
	got, diagnostics := decodeSample(t, "{<<: {name: old, sizes: 010}, name: 1.40, colour: RED, notes: {a: no, b: ~}}")
	want := sample{Name: "1.40", Colour: "red", Sizes: []int{10}, Notes: map[string]string{"a": "no", "b": "~"}}
	if diff := cmp.Diff(want, got); diff != "" || len(diagnostics) > 0 {
		t.Error(diff, diagnostics)
	}
}

func TestDecodeErrors(t *testing.T) {
	for text, want := range map[string]string{
		"naem: a":          "f:1:1: error: naem: unknown key; did you mean name?",
		"name: a\nname: b": "f:2:1: error: name: this key is already set on line 1",
		"sizes: [1, x]":    `f:1:12: error: sizes[1]: got "x", expected a whole number`,
		"colour: blue":     "expected one of: red, green",
		"&a {next: *a}":    "the sample nests deeper than the limit of 10 levels",

		"sizes: [" + strings.Repeat("1, ", 60) + "]": "the limit of 50 values",
	} {
		_, diagnostics := decodeSample(t, text)
		if len(diagnostics) != 1 || !strings.Contains(diagnostics.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, diagnostics, want)
		}
	}
}
