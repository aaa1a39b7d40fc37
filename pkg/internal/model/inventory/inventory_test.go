package inventory

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEncodeWritesJSON(t *testing.T) {
	boot := Boot{OS: "ubuntu", Arch: "arm64", User: "ubuntu", Config: "machines/a.yaml", Pointer: "pointers/a.yaml"}
	want := Inventory{
		Cluster:       "demo",
		RendererImage: "renderer:1",
		Machines:      []Machine{{"a", Worker, "p", "192.0.2.1", []string{"192.0.2.1"}, boot}, {Name: "b"}},
		Pools:         []Pool{{"p", true, boot}},
	}
	var got Inventory
	err := json.Unmarshal(want.Encode(), &got)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}
