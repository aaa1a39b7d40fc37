package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// step is one change to the host, made in one rename or removal.
type step struct {
	kind  stepKind
	phase phase
	name  string
	// entry is what is written, or has the mode of a directory.
	entry host.Entry
}

type stepKind int

const (
	makeDir stepKind = iota
	writeFile
	writeLink
	writeBinary
	// unlink takes away a link that enables a unit.
	unlink
	// giveBack leaves a path as the host had it before any config did.
	giveBack
)

// phase orders the steps. A file is there before any pod or other file names it, and goes after they have ceased to.
type phase int

const (
	// claimHost writes the CA, which makes the host this cluster's even if the run is cut short.
	claimHost phase = iota
	// clearWay removes a file where the config now has a directory.
	clearWay
	addFiles
	replaceFiles
	// removePods comes before writePods, since the kubelet turns away a pod whose port is taken.
	removePods
	writePods
	linkUnits
	removeFiles
	// writeInventory is last, since the old one lists what is still to remove.
	writeInventory
)

func sortSteps(steps []step) {
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.phase, b.phase) })
}

// entries are what a config wants at each of its paths. With nil, it wants nothing there.
type entries map[string]*host.Entry

func entriesOf(files []machine.File) entries {
	all := entries{}
	for _, f := range files {
		all[f.Path] = &host.Entry{Mode: f.Mode, Data: f.Data}
	}
	return all
}

// planSteps adds to a plan the steps that release its paths and make the wanted ones, and the copies that these need.
func (in Installer) planSteps(p *plan, wanted entries, dirs []machine.Dir) error {
	for _, dir := range dirs {
		if _, err := in.Host.ReadDir(dir.Path); err != nil {
			p.steps = append(p.steps, step{makeDir, addFiles, dir.Path, host.Entry{Mode: dir.Mode}})
		}
	}
	renamed, err := in.planReleases(p)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		current, err := in.currentEntry(name)
		if errors.Is(err, syscall.ENOTDIR) && slices.ContainsFunc(p.released, isAbove(name)) {
			err = nil
		}
		if err != nil {
			return fmt.Errorf("%w, and is in the way of the config; move it away, and run this again", err)
		}
		if err := in.planOriginal(p, name, renamed[name], current, wanted[name]); err != nil {
			return err
		}
		if !alike(current, wanted[name]) {
			p.steps = append(p.steps, stepTo(name, current, wanted[name]))
		}
	}
	return nil
}

func stepTo(name string, current, wanted *host.Entry) step {
	if wanted == nil {
		return step{kind: unlink, phase: linkUnits, name: name}
	}
	s := step{kind: writeFile, phase: replaceFiles, name: name, entry: *wanted}
	switch {
	case wanted.IsLink():
		s.kind = writeLink
		s.phase = linkUnits
	case name == paths.ClusterCA:
		s.phase = claimHost
	case name == paths.Inventory:
		s.phase = writeInventory
	case isPod(name):
		s.phase = writePods
	case current == nil:
		s.phase = addFiles
	}
	return s
}

// planReleases adds the steps that give paths back. A file that the config still has under another name, by way of
// a link to a directory, stays. The result has the earlier name of each such file.
func (in Installer) planReleases(p *plan) (renamed map[string]string, err error) {
	wantedAt := map[string]string{}
	for _, name := range p.wanted {
		place, err := in.Host.Path(name)
		if err != nil {
			return nil, err
		}
		wantedAt[place] = name
	}
	renamed = map[string]string{}
	for _, name := range p.released {
		place, err := in.Host.Path(name)
		if err != nil {
			return nil, err
		}
		if newName, stays := wantedAt[place]; stays {
			renamed[newName] = name
			continue
		}
		if err := in.planRelease(p, name); err != nil {
			return nil, err
		}
	}
	return renamed, nil
}

func (in Installer) planRelease(p *plan, name string) error {
	own, err := installed.Original(in.Host, name)
	if err != nil {
		return err
	}
	s := step{kind: giveBack, phase: removeFiles, name: name}
	inTheWay := slices.ContainsFunc(p.wanted, func(other string) bool { return isAbove(other)(name) })
	switch {
	case inTheWay && own != nil:
		return fmt.Errorf("the config makes a directory of %s, where the host has a file of its own to get back; "+
			"install a config that has neither, and move that file away", name)
	case inTheWay:
		s.phase = clearWay
	case isPod(name):
		s.phase = removePods
	}
	// What is neither a file nor a link is not what an installation wrote, and is left alone.
	if current, err := in.currentEntry(name); err == nil && !alike(current, own) {
		p.steps = append(p.steps, s)
	}
	return nil
}

// isAbove returns a test for the directories that a path is in.
func isAbove(name string) func(dir string) bool {
	return func(dir string) bool { return strings.HasPrefix(name, dir+"/") }
}

// currentEntry returns the host's file or link at a path, or nil if there is nothing.
func (in Installer) currentEntry(name string) (*host.Entry, error) {
	entry, err := in.Host.ReadEntry(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &entry, nil
}

func alike(a, b *host.Entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Equal(*b)
}

func isPod(name string) bool {
	dir := path.Dir(name)
	return dir == paths.StaticPods || dir == paths.RenderedPods
}
