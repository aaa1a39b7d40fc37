package yamldoc

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestParseReadsTheSameValueInEveryEncoding(t *testing.T) {
	const want = "é\ufffd\ufdfa😀"
	const clean = "a: " + want + "\n"
	for name, data := range map[string]string{
		"UTF-8":                   clean,
		"mark and CRLF":           "\ufeffa: " + want + "\r\n",
		"UTF-16 LE":               inUTF16(binary.LittleEndian, "\ufeff"+clean),
		"UTF-16 BE":               inUTF16(binary.BigEndian, "\ufeff"+clean),
		"Latin-1 comment":         "# caf\xe9\n" + clean,
		"mark and Latin-1":        "\ufeff# caf\xe9 \xfd\n" + clean,
		"Latin-1 after a value":   "a: " + want + " # caf\xe9\n",
		"Latin-1 after an escape": `a: "é\uFFFD\uFDFA😀"` + " # caf\xe9\n",
		"Latin-1 around a block":  "a: |- # caf\xe9\n  " + want + "\n# caf\xe9\n",
		"JSON":                    `{"a": "é\ufffd\ufdfa\ud83d\ude00"}`,
	} {
		roots, problem := Parse([]byte(data))
		if problem != nil {
			t.Errorf("%s: %v", name, problem)
		} else if got := roots[0].Content[1].Value; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestParseNamesTheEncodingAndTheLine(t *testing.T) {
	for _, test := range []struct {
		data string
		line int
		want string
	}{
		{"# caf\xe9\na: caf\xe9\n", 2, "Latin-1"},
		{"\ufeffa: b\r\ncaf\xe9: c\r\n", 2, "Latin-1"},
		{"a: | # caf\xe9\n  text\n  # caf\xe9\n", 3, "Latin-1"},
		{"a: b\n---\nc: [\"d\n  \xe9\"]\n", 4, "Latin-1"},
		{"a: b\n\xa0\xa0c\nd: e\n", 2, "Latin-1"},
		{"{\n\"a\": \"caf\xe9\"}", 2, "Latin-1"},
		{inUTF16(binary.LittleEndian, "\ufeffa: b\nc: d") + "\x00\xd8", 2, "valid UTF-16"},
		{inUTF16(binary.LittleEndian, "a: b\n"), 1, "UTF-16 with no byte order mark"},
		{inUTF16(binary.BigEndian, "a: b\n"), 1, "UTF-16 with no byte order mark"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", 1, "UTF-32"},
		{"\x00\x00\xfe\xff\x00\x00\x00a", 1, "UTF-32"},
		{"a: “b: c”\n", 1, "curly quote"},
		{"a: it’s fine\nb: c: d\n", 2, "not valid YAML"},
	} {
		_, problem := Parse([]byte(test.data))
		if problem == nil || problem.Line != test.line || !strings.Contains(problem.Message, test.want) {
			t.Errorf("%q: got %v, want %q on line %d", test.data, problem, test.want, test.line)
		}
	}
}
