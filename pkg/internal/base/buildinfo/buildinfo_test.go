package buildinfo

import (
	"strings"
	"testing"
)

func build(sourceID, binary string) Build {
	return Build{SourceID: sourceID, Executable: func() ([]byte, error) { return []byte(binary), nil }}
}

func id(t *testing.T, b Build) string {
	t.Helper()
	id, err := b.ID()
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestTheIDIsTheSourcesOrElseTheBinarys(t *testing.T) {
	if got := id(t, build("source-1a", "for arm64")); got != "source-1a" {
		t.Errorf("a stamped build has the id %q", got)
	}
	if id(t, build("", "one")) == id(t, build("", "another")) {
		t.Error("two binaries with no stamp have the same id")
	}
	if got := id(t, This()); !strings.HasPrefix(got, "binary-") {
		t.Errorf("this test, which has no stamp, has the id %q", got)
	}
}

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		build  Build
		binary string
		want   bool
	}{
		{build("source-1a", "stripped source-1a"), "with symbols source-1a", true},
		{build("source-1a", "stripped source-1a"), "stripped source-2b", false},
		{build("source-1a", "stripped source-1a"), "no stamp", false},
		{build("", "no stamp"), "no stamp", true},
		{build("", "no stamp"), "no stamp either", false},
	} {
		if got, err := test.build.Matches([]byte(test.binary)); got != test.want || err != nil {
			t.Errorf("%q and the binary %q: got %v, %v", test.build.SourceID, test.binary, got, err)
		}
	}
}
