package diff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unique"

	"github.com/aymanbagabas/go-udiff"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

const (
	contextLines = 2
	// mostPlaces is how many other places of one change are named where space is short.
	mostPlaces = 8
)

// fileChange is one file's hunks, and the other files in which the same lines change.
type fileChange struct {
	// from is empty for a new file, and to for one that is removed.
	from, to string
	// hunks and gist are mostly the same on thousands of machines, so each text is held once.
	hunks, gist   unique.Handle[string]
	isCopyOfInput bool
	alsoIn        []string
}

func (c *fileChange) path() string { return cmp.Or(c.to, c.from) }

func removal(name string) *fileChange {
	return &fileChange{from: name, gist: unique.Make("removed " + path.Base(name))}
}

// fileIn returns nil if there is none.
func fileIn(files asset.Set, name string) *asset.File {
	if file, present := files[name]; present {
		return &file
	}
	return nil
}

func (c *comparison) compareFile(from string, before *asset.File, to string, after *asset.File) (*fileChange, error) {
	if after == nil {
		return removal(from), nil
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
		return nil, err
	}
	hunks := strings.TrimPrefix(unified, "--- a\n+++ b\n")
	gist := c.gist(to, old, edits, describeCerts(after.Data) != "")
	return &fileChange{from: from, to: to, hunks: unique.Make(hunks), gist: unique.Make(gist)}, nil
}

// groupByGist returns the first change with each gist, and has it name the others.
func groupByGist(changes []*fileChange) []*fileChange {
	var firsts []*fileChange
	byGist := map[unique.Handle[string]]*fileChange{}
	for _, next := range changes {
		if first, seen := byGist[next.gist]; seen {
			first.alsoIn = append(first.alsoIn, next.path())
			continue
		}
		byGist[next.gist] = next
		firsts = append(firsts, next)
	}
	return firsts
}

// text names at most so many of the other places, and of the machines at each.
func (c *fileChange) text(most int) string {
	label := func(side, name string) string {
		if name == "" {
			return "/dev/null"
		}
		return side + name
	}
	text := fmt.Sprintf("--- %s\n+++ %s\n", label("a/", c.from), label("b/", c.to))
	if c.to != "" {
		text += c.hunks.Value()
	}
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
		if owner, inner, onMachine := machineOf(name); onMachine {
			machines[inner] = append(machines[inner], owner)
		} else {
			all = append(all, name)
		}
	}
	for _, inner := range slices.Sorted(maps.Keys(machines)) {
		names := shortened(machines[inner], most, "and %d more")
		all = append(all, strings.TrimPrefix(inner, machine.ReviewFiles)+" on "+strings.Join(names, ", "))
	}
	return shortened(all, most, "%d more places")
}

func shortened(items []string, most int, rest string) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most-1], fmt.Sprintf(rest, len(items)-most+1))
}
