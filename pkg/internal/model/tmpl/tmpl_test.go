package tmpl

import (
	"io"
	"testing"
)

func TestFunctionsThatVaryAreNotThere(t *testing.T) {
	for _, name := range []string{"genCA", "randInt", "shuffle", "keys", "now", "env", "uuidv4", "getHostByName"} {
		if _, err := parse("t", "{{ "+name+" }}"); err == nil {
			t.Errorf("%s is allowed", name)
		}
	}
}

func TestAMissingKeyIsAnError(t *testing.T) {
	parsed, err := parse("t", "{{ .gone }}")
	if err != nil {
		t.Fatal(err)
	}
	if parsed.Execute(io.Discard, map[string]string{}) == nil {
		t.Error("no error")
	}
}
