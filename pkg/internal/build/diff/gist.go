package diff

import (
	"fmt"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// gist is the same for two files in which the same lines change, under the same key. It passes over only what the
// renderer itself varies: how deep that key lies, a machine's own name and addresses, a template's name, and the time
// of day at which a certificate ends.
func (c *comparison) gist(name, old string, edits []udiff.Edit, isCert bool) string {
	var gist strings.Builder
	for _, edit := range edits {
		removed := old[edit.Start:edit.End]
		first, _, _ := strings.Cut(removed+edit.New, "\n")
		margin := first[:indentation(first)]
		gist.WriteString(parentOf(first, old[:edit.Start]) + "\n")
		for line := range strings.Lines(removed) {
			gist.WriteString("-" + c.essence(name, withoutMargin(line, margin), isCert))
		}
		for line := range strings.Lines(edit.New) {
			gist.WriteString("+" + c.essence(name, withoutMargin(line, margin), isCert))
		}
	}
	machine, _, onMachine := machineOf(name)
	if !onMachine {
		return gist.String()
	}
	var own []string
	for i, address := range c.nodes[machine].Addresses {
		own = append(own, address.String(), fmt.Sprint("\x00address", i, "\x00"))
	}
	return strings.NewReplacer(append(own, machine, "\x00name")...).Replace(gist.String())
}

func (c *comparison) essence(name, line string, isCert bool) string {
	text := strings.TrimSpace(line)
	value, isName := strings.CutPrefix(text, "name: ")
	switch {
	case isCert && strings.HasPrefix(text, "expires "):
		day, _, _ := strings.Cut(text, "T")
		return day + "\n"
	case isName && path.Dir(name) == asset.Pools && c.templates[value]:
		return "\x00template\n"
	}
	return line
}

// withoutMargin gives a line's indentation relative to the margin.
func withoutMargin(line, margin string) string {
	depth := indentation(line)
	return fmt.Sprint(strings.Repeat("\t", max(len(margin)-depth, 0)), line[min(depth, len(margin)):])
}

// parentOf returns the line of the text above that a line is indented under, or "". In YAML, a list's items may be
// level with its key.
func parentOf(line, above string) string {
	isItem := func(line string) bool { return strings.HasPrefix(line[indentation(line):], "- ") }
	depth := indentation(line)
	for above != "" && (depth > 0 || isItem(line)) {
		above = strings.TrimSuffix(above, "\n")
		start := strings.LastIndex(above, "\n") + 1
		other := above[start:]
		above = above[:start]
		holdsList := isItem(line) && !isItem(other) && indentation(other) == depth
		if other != "" && (indentation(other) < depth || holdsList) {
			return strings.TrimLeft(other, " ")
		}
	}
	return ""
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
