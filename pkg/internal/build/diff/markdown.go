package diff

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	// maxComment is below the 65,536 characters of a comment on GitHub.
	maxComment = 60_000
	// maxSummary leaves some of that to the diff.
	maxSummary = 45_000
)

// plainText keeps a name from being read as markup or a mention.
var plainText = strings.NewReplacer("<", "&lt;", "@", "&#64;", "\n", " ")

// Markdown returns the same as Text, as a comment on a pull request.
func (r Report) Markdown() string {
	if r.Empty() {
		return "No change to the cluster.\n"
	}
	text := markdownSummary(summary(r.plan))
	var body strings.Builder
	fence := "```"
	left := 0
	for _, c := range r.changes {
		hunks := c.text(mostPlaces)
		wider := fenceAround(hunks, fence)
		if len(text)+body.Len()+len(hunks)+2*len(wider) > maxComment {
			left++
			continue
		}
		body.WriteString(hunks)
		fence = wider
	}
	text += fmt.Sprintf("\n<details open><summary>The diff</summary>\n\n%sdiff\n%s%[1]s\n\n</details>\n", fence, &body)
	if left > 0 {
		text += fmt.Sprintf("\n%d more changes do not fit here; `render diff` shows them.\n", left)
	}
	return text
}

// markdownSummary cuts a list only where the comment could not hold it. The worst effects come first, and so get
// the most space, and a list that is cut still gives its count.
func markdownSummary(lines []line) string {
	var text strings.Builder
	for i, l := range lines {
		space := (maxSummary - text.Len()) / 2
		if space < 0 {
			fmt.Fprintf(&text, "- %d more lines do not fit here; `render diff` shows them.\n", len(lines)-i)
			break
		}
		var items []string
		for _, item := range l.items {
			item = plainText.Replace(item)
			space -= len(item) + len(", ")
			if space < 0 {
				items = append(items, fmt.Sprintf("… **%d in all**, which `render diff` lists", len(l.items)))
				break
			}
			items = append(items, item)
		}
		fmt.Fprintf(&text, "- **%s:** %s\n", l.title, cmp.Or(strings.Join(items, ", "), "none"))
	}
	return text.String()
}

// fenceAround returns a fence that is at least as long as least, and longer than any run of backticks in the text.
func fenceAround(text, least string) string {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", max(longest+1, len(least)))
}
