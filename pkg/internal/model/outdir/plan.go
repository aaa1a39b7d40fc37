package outdir

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Changes is what it takes to bring a directory to an output.
type Changes struct {
	Written, Removed []string
	// Edited are those of them that someone changed by hand since the last render.
	Edited []string
	// Foreign are files that no render wrote, in a directory that bootkube reads whole.
	Foreign []string

	chmod []string
}

const maxConflicts = 10

// plan compares the directory with the files, and refuses to touch what is not ours.
func (d *Dir) plan(files asset.Set) (Changes, error) {
	var changes Changes
	found, err := d.survey(files)
	if err != nil {
		return changes, err
	}
	var conflicts []string
	var encrypted diag.Diagnostics
	wantedDirs := sync.OnceValue(func() []string { return durable.Parents(files.Paths()) })
	present := make(map[string]bool, len(found))
	for _, f := range found {
		name := f.path
		present[name] = true
		file, wanted := files[name]
		switch ours := d.earlier.lists(name) && f.mode.IsRegular(); {
		case f.isCurrent:
			if file.Secret && f.mode.Perm() != file.Mode() {
				changes.chmod = append(changes.chmod, name)
			}
		case ours && wanted:
			changes.Written = append(changes.Written, name)
		case ours:
			changes.Removed = append(changes.Removed, name)
		case wanted || contains(wantedDirs(), name) || isBelowFile(files, name):
			conflicts = append(conflicts, name)
		case strings.HasPrefix(name, asset.Manifests+"/") || strings.HasPrefix(name, asset.BootstrapManifests+"/"):
			changes.Foreign = append(changes.Foreign, name)
		}
		if f.isEdited {
			changes.Edited = append(changes.Edited, name)
		}
		encrypted = append(encrypted, f.encrypted...)
	}
	for name := range files {
		if !present[name] {
			changes.Written = append(changes.Written, name)
		}
	}
	slices.Sort(changes.Written)
	if err := encrypted.Err(); err != nil {
		return changes, err
	}
	return changes, refuse(d.name, conflicts)
}

func contains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func isBelowFile(files asset.Set, name string) bool {
	return slices.ContainsFunc(durable.Parents([]string{name}), func(parent string) bool {
		_, isFile := files[parent]
		return isFile
	})
}

func refuse(dir string, conflicts []string) error {
	var diagnostics diag.Diagnostics
	for _, name := range conflicts[:min(len(conflicts), maxConflicts)] {
		diagnostics = append(diagnostics, diag.Position{File: path.Join(dir, name)}.Errorf(
			"no render wrote this, so it is not overwritten; move it away, or choose another --out")...)
	}
	if more := len(conflicts) - maxConflicts; more > 0 {
		diagnostics = append(diagnostics, diag.Position{}.Errorf("%d more files are in the way", more)...)
	}
	return diagnostics.Err()
}

// refuseCiphertext keeps a render from putting plaintext in the place of a file that the user has encrypted.
func refuseCiphertext(name string, data []byte) diag.Diagnostics {
	if err := ciphertext.Refuse(data); err != nil {
		return diag.Position{File: name}.Errorf("this file %v", err)
	}
	return nil
}
