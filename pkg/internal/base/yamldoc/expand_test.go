package yamldoc

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// expanded returns nil for a text that is not one valid document.
func expanded(text string) *yaml.Node {
	roots, problem := Parse([]byte(text))
	if problem != nil || len(roots) != 1 {
		return nil
	}
	r := diag.NewReport("f", nil, roots[0])
	d := Decoder{Limits: Limits{Values: 1000, Text: 1 << 20, Depth: 10}}
	root := d.Expand(r, roots[0])
	if r.HasErrors() {
		return nil
	}
	return root
}

func TestFormatSpellsOutAliasesAndDropsComments(t *testing.T) {
	got, err := Format(expanded("# first\na: &a {b: '1', c: [no, 1.40], d: , e: {}} # second\nf: {<<: *a, b: ~}\n"))
	const want = `a:
  b: '1'
  c:
    - no
    - 1.40
  d:
  e: {}
f:
  b: ~
  c:
    - no
    - 1.40
  d:
  e: {}
`
	if err != nil || string(got) != want {
		t.Errorf("got %v, and:\n%s", err, got)
	}
}

func TestFormatLeavesALongLineWhole(t *testing.T) {
	want := "a:" + strings.Repeat(" word", 50) + "\n"
	if got, err := Format(expanded(want)); err != nil || string(got) != want {
		t.Errorf("got %v, and:\n%s", err, got)
	}
}

func TestFormatKeepsEveryTextAndItsType(t *testing.T) {
	pieces := []string{
		"a", "1", "null", "true", " ", "  ", "\t", "\n", "\n", "\n\n", "#", ": ", "- ", "'", `"`, `\`,
		"<<", "---", "é", "😀",
		"\u0085", "\u00a0", "\u2028", "\ufeff", "\r", "\x7f", strings.Repeat("word ", 30),
	}
	random := rand.New(rand.NewPCG(1, 0))
	tried := 0
	for range 3000 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		quoted, _ := json.Marshal(text)
		indented := strings.ReplaceAll("\n"+text, "\n", "\n     ")
		forms := []string{string(quoted), indented, "'" + indented + "'", "|2" + indented, ">+" + indented}
		for _, form := range forms {
			written := "a:\n - b: " + form + "\n"
			before := expanded(written)
			if before == nil || !isOneText(before) {
				continue
			}
			tried++
			formatted, err := Format(before)
			if err != nil || !sameNodes(before, expanded(string(formatted))) {
				t.Fatalf("%q became %q (%v)", written, formatted, err)
			}
		}
	}
	if tried < 5000 {
		t.Errorf("only %d documents were valid", tried)
	}
}

// isOneText is false if a piece has been read as YAML's own syntax.
func isOneText(root *yaml.Node) bool {
	items := root.Content[1].Content
	isOneItem := len(root.Content) == 2 && len(items) == 1
	return isOneItem && len(items[0].Content) == 2 && items[0].Content[1].Kind == yaml.ScalarNode
}

func sameNodes(a, b *yaml.Node) bool {
	sameValue := b != nil && a.Value == b.Value && a.ShortTag() == b.ShortTag()
	return sameValue && slices.EqualFunc(a.Content, b.Content, sameNodes)
}
