package inventory

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseReadsWhatEncodeWrote(t *testing.T) {
	boot := Boot{OS: "ubuntu", Arch: "arm64", User: "ubuntu", Config: "machines/a.yaml", Pointer: "pointers/a.yaml"}
	want := Inventory{
		Cluster:       "demo",
		RendererImage: "renderer:1",
		Machines:      []Machine{{"a", Worker, "p", "192.0.2.1", []string{"192.0.2.1"}, boot}, {Name: "b"}},
		Pools:         []Pool{{"p", true, boot}},
	}
	later := strings.Replace(string(want.Encode()), `"role"`, `"rack":4,"role"`, 1)
	got, err := Parse([]byte(later))
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseRefusals(t *testing.T) {
	for text, want := range map[string]string{"": "render it again", "{": "reading", "{}": "no machines"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
