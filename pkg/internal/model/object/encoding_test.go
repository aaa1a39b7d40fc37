package object

import (
	"strings"
	"testing"
)

func TestCommentsAndTypographyLeaveValuesAlone(t *testing.T) {
	o := mustParse(t, "# caf\xe9\r\n"+head+"data:\n  a: – the “spare” rack # caf\xe9\n")[0]
	if got := TextAt(o.content, "data", "a"); got != "– the “spare” rack" {
		t.Errorf("got %q", got)
	}
}

func TestEncodingAndTypographyAreNamedInErrors(t *testing.T) {
	for text, want := range map[string]string{
		head + "data: {a: caf\xe9}":   "f.yaml:4:1: error: this line is not UTF-8",
		"k\x00i\x00n\x00d\x00":        "UTF-16 with no byte order mark",
		head + "immutable: “true”":    "expected true or false, found text; this starts with a curly quote",
		head + "\u00a0\u00a0data: {}": "no-break",
	} {
		objects, err := Parse("f.yaml", []byte(text))
		if err == nil {
			err = Check(objects).Err()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
