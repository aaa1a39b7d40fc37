package golden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hunks returns the changes from one text to another. A hunk has no line numbers, and only as much
// context as it needs to fit in one place. So a line that is added to both texts seldom changes it.
func hunks(before, after string) string {
	lines := strings.Split(before, "\n")
	// With one more newline every line ends in one, whether or not the texts do.
	before += "\n"
	var diff strings.Builder
	for _, edit := range udiff.Lines(before, after+"\n") {
		start := strings.Count(before[:edit.Start], "\n")
		end := strings.Count(before[:edit.End], "\n")
		from, to := uniqueRange(lines, start, end)
		diff.WriteString(strings.TrimSpace("@@ "+heading(lines, from)) + "\n")
		for _, line := range lines[from:start] {
			diff.WriteString(" " + line + "\n")
		}
		for _, line := range lines[start:end] {
			diff.WriteString("-" + line + "\n")
		}
		for line := range strings.Lines(edit.New) {
			diff.WriteString("+" + line)
		}
		for _, line := range lines[end:to] {
			diff.WriteString(" " + line + "\n")
		}
	}
	return diff.String()
}

// uniqueRange widens a range of lines, upwards first, until those lines occur only once.
func uniqueRange(lines []string, from, to int) (int, int) {
	for from == to || len(occurrences(lines, lines[from:to])) > 1 {
		if from > 0 {
			from--
		} else {
			to++
		}
	}
	return from, to
}

// occurrences returns each index at which lines has the run.
func occurrences(lines, run []string) []int {
	var indexes []int
	for i := 0; i+len(run) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(run)], run) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// heading returns the nearest line above one that is indented less, or "". It only guides the reader.
func heading(lines []string, index int) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
	for _, line := range slices.Backward(lines[:index]) {
		if line != "" && indent(line) < indent(lines[index]) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// hunk is one change: its lines in the old text, context included, and what becomes of them.
type hunk struct {
	old     []string
	leading int // how many of those are context above the change
	removed int
	added   []string
}

func parseHunks(diff string) []*hunk {
	var all []*hunk
	for line := range strings.Lines(diff) {
		if line[0] == '@' {
			all = append(all, &hunk{})
			continue
		}
		h := all[len(all)-1]
		text := strings.TrimSuffix(line[1:], "\n")
		switch line[0] {
		case '+':
			h.added = append(h.added, text)
		case '-':
			h.old = append(h.old, text)
			h.removed++
		default:
			h.old = append(h.old, text)
			if h.removed == 0 && len(h.added) == 0 {
				h.leading++
			}
		}
	}
	return all
}

// applyHunks is the inverse of hunks.
func applyHunks(before, diff string) (string, error) {
	lines := strings.Split(before, "\n")
	var after []string
	next := 0
	for _, h := range parseHunks(diff) {
		places := occurrences(lines, h.old)
		if len(places) != 1 {
			return "", fmt.Errorf("the lines %q occur %d times, expected once", h.old, len(places))
		}
		start := places[0] + h.leading
		after = append(after, lines[next:start]...)
		after = append(after, h.added...)
		next = start + h.removed
	}
	return strings.Join(append(after, lines[next:]...), "\n"), nil
}
