package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const mostListed = 8

func list(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > mostListed:
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:mostListed-1], ", "), len(names)-mostListed+1)
	}
	return strings.Join(names, ", ")
}

// places names each file once, with the machines that have it.
func places(paths []string) []string {
	var others []string
	machines := map[string][]string{}
	for _, name := range paths {
		if machine, inner, onMachine := machineOf(name); onMachine {
			machines[inner] = append(machines[inner], machine)
		} else {
			others = append(others, name)
		}
	}
	for _, inner := range slices.Sorted(maps.Keys(machines)) {
		others = append(others, strings.TrimPrefix(inner, "files")+" on "+list(machines[inner]))
	}
	if len(others) > mostListed {
		return append(others[:mostListed-1], fmt.Sprintf("%d more places", len(others)-mostListed+1))
	}
	return others
}

func (c *fileChange) String() string {
	label := func(side, name string) string {
		if name == "" {
			return "/dev/null"
		}
		return side + name
	}
	text := fmt.Sprintf("--- %s\n+++ %s\n%s", label("a/", c.from), label("b/", c.to), c.hunks)
	for _, place := range places(c.alsoIn) {
		text += "# likewise " + strings.TrimSpace(place) + "\n"
	}
	return text
}

// Text returns the summary, followed by a unified diff.
func (r Report) Text() string {
	var text strings.Builder
	for _, e := range r.effects {
		fmt.Fprintf(&text, "%s: %s\n", e.title, list(e.names))
	}
	for _, c := range r.changes {
		text.WriteString("\n" + c.String())
	}
	return text.String()
}

// maxComment is below the 65,536 characters of a comment on GitHub.
const maxComment = 60_000

// Markdown returns the same as a comment on a pull request.
func (r Report) Markdown() string {
	if r.Empty() {
		return "No change to the cluster.\n"
	}
	var summary, body strings.Builder
	for _, e := range r.effects {
		fmt.Fprintf(&summary, "- **%s:** %s\n", e.title, strings.NewReplacer("<", "&lt;", "`", "'", "@", "&#64;", "\n", " ").Replace(list(e.names)))
	}
	left := 0
	for _, c := range r.changes {
		if text := c.String(); summary.Len()+body.Len()+len(text) < maxComment {
			body.WriteString(text)
		} else {
			left++
		}
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	text := fmt.Sprintf("%s\n<details open><summary>The diff</summary>\n\n%sdiff\n%s%[2]s\n\n</details>\n", &summary, fence, &body)
	if left > 0 {
		text += fmt.Sprintf("\n%d more changes do not fit here; `render diff` shows them.\n", left)
	}
	return text
}
