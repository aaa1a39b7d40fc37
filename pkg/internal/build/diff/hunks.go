package diff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

const (
	contextLines = 2
	// mostPlaces is how many other places of one change are named where space is short.
	mostPlaces = 8
)

// fileChange is one file's hunks, and the other files in which the same lines change.
type fileChange struct {
	from, to, hunks string
	alsoIn          []string
}

func (c *comparison) add(from string, before *asset.File, to string, after *asset.File) error {
	if after == nil {
		c.group("removed "+path.Base(from), &fileChange{from: from})
		return nil
	}
	if before == nil {
		from = ""
	}
	old, now := c.shown(to, before, after)
	if before != nil && old == now { // what differs is not for showing, as with a certificate's key
		now += "<changed in what is not shown>\n"
	}
	edits := udiff.Lines(old, now)
	unified, err := udiff.ToUnified("a", "b", old, edits, contextLines)
	if err != nil {
		return err
	}
	hunks := strings.TrimPrefix(unified, "--- a\n+++ b\n")
	isCert := describeCerts(after.Data) != ""
	c.group(c.gist(to, old, edits, isCert), &fileChange{from: from, to: to, hunks: hunks})
	return nil
}

func (c *comparison) group(gist string, next *fileChange) {
	if first, seen := c.byGist[gist]; seen {
		first.alsoIn = append(first.alsoIn, cmp.Or(next.to, next.from))
		return
	}
	c.byGist[gist] = next
	c.changes = append(c.changes, next)
}

// text names at most so many of the other places, and of the machines at each.
func (c *fileChange) text(most int) string {
	label := func(side, name string) string {
		if name == "" {
			return "/dev/null"
		}
		return side + name
	}
	text := fmt.Sprintf("--- %s\n+++ %s\n%s", label("a/", c.from), label("b/", c.to), c.hunks)
	for _, place := range places(c.alsoIn, most) {
		text += "# likewise " + strings.TrimSpace(place) + "\n"
	}
	return text
}

// places names each file once, with the machines that have it.
func places(files []string, most int) []string {
	var all []string
	machines := map[string][]string{}
	for _, name := range files {
		if machine, inner, onMachine := machineOf(name); onMachine {
			machines[inner] = append(machines[inner], machine)
		} else {
			all = append(all, name)
		}
	}
	for _, inner := range slices.Sorted(maps.Keys(machines)) {
		names := shortened(machines[inner], most, "and %d more")
		all = append(all, strings.TrimPrefix(inner, "files")+" on "+strings.Join(names, ", "))
	}
	return shortened(all, most, "%d more places")
}

func shortened(items []string, most int, rest string) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most-1], fmt.Sprintf(rest, len(items)-most+1))
}
