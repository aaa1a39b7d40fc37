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
	// mostPlaces is how many other places of one change are named. The summary has the machines in full.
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
	unified, err := udiff.ToUnified("a", "b", old, udiff.Lines(old, now), contextLines)
	if err != nil {
		return err
	}
	hunks := strings.TrimPrefix(unified, "--- a\n+++ b\n")
	isCert := describeCerts(after.Data) != ""
	c.group(c.gist(to, hunks, isCert), &fileChange{from: from, to: to, hunks: hunks})
	return nil
}

// gist is the same for two files in which the same lines change. It passes over only what the renderer itself
// varies: a machine's own name and addresses, a template's name, and the time of day at which a certificate ends.
func (c *comparison) gist(name, hunks string, isCert bool) string {
	var gist strings.Builder
	for line := range strings.Lines(hunks) {
		if line[0] != '+' && line[0] != '-' {
			continue
		}
		text := strings.TrimLeft(line[1:], " ")
		if isCert && strings.HasPrefix(text, "expires ") {
			text, _, _ = strings.Cut(text, "T")
		}
		value, isName := strings.CutPrefix(strings.TrimSpace(text), "name: ")
		if isName && path.Dir(name) == asset.Pools && c.templates[value] {
			text = "\x00template\n"
		}
		gist.WriteString(line[:1] + text)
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

func (c *comparison) group(gist string, next *fileChange) {
	if first, seen := c.byGist[gist]; seen {
		first.alsoIn = append(first.alsoIn, cmp.Or(next.to, next.from))
		return
	}
	c.byGist[gist] = next
	c.changes = append(c.changes, next)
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

// places names each file once, with the machines that have it.
func places(files []string) []string {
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
		names := shortened(machines[inner], "and %d more")
		all = append(all, strings.TrimPrefix(inner, "files")+" on "+strings.Join(names, ", "))
	}
	return shortened(all, "%d more places")
}

func shortened(items []string, rest string) []string {
	if len(items) <= mostPlaces {
		return items
	}
	return append(items[:mostPlaces-1], fmt.Sprintf(rest, len(items)-mostPlaces+1))
}
