package pools

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// The text is how 0.1.0 encoded this machine. If this test fails, an upgrade would replace every pool's machines.
func TestDigestKeepsItsEncoding(t *testing.T) {
	m := &machine.Machine{
		Dirs:  []machine.Dir{{Path: "/d", Mode: 0o700}},
		Files: []machine.File{{Path: "/a&b", Mode: 0o644, Data: []byte("x"), Secret: true}, {Path: "/none"}},
		Units: []machine.Unit{
			{Name: "a.service", Contents: "<c>", Enabled: new(false), Secret: true},
			{Name: "b.service", Masked: true, Dropins: []machine.Dropin{{Name: "d.conf", Contents: "e"}}},
		},
	}
	const withoutUsers = `{"Folders":[{"Path":"/d","Mode":448}],` +
		`"Files":[{"Path":"/a\u0026b","Mode":420,"Data":"eA=="},{"Path":"/none","Mode":0,"Data":null}],` +
		`"Units":[{"Name":"a.service","Contents":"\u003cc\u003e","Enabled":false,"Masked":false,"Dropins":null},` +
		`{"Name":"b.service","Contents":"","Enabled":null,"Masked":true,` +
		`"Dropins":[{"Name":"d.conf","Contents":"e"}]}],`
	check := func(seals []string, text string) {
		t.Helper()
		got, err := Digest(m, seals)
		if want := sha256.Sum256([]byte(text)); err != nil || !bytes.Equal(got, want[:]) {
			t.Errorf("got %x, %v; want the SHA-256 of %s", got, err, text)
		}
	}
	check(nil, withoutUsers+`"Users":null}`+"\n")
	m.Users = []machine.User{{Name: "core", SSHKeys: []string{"k"}}}
	check([]string{"one", "two"}, withoutUsers+`"Users":[{"Name":"core","SSHKeys":["k"]}]}`+"\nonetwo")
}
