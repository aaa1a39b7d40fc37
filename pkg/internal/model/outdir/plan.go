package outdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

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
	present, err := survey(d.locked)
	if err != nil {
		return changes, err
	}
	owned := map[string]bool{}
	for _, name := range d.earlier.Files {
		owned[name] = true
	}
	recorded := d.recordedSums()

	var conflicts []string
	var encrypted diag.Diagnostics
	wantedDirs := dirsOf(files)
	for _, name := range slices.Sorted(maps.Keys(present)) {
		file, wanted := files[name]
		mode := present[name]
		var data []byte
		if mode.IsRegular() && (wanted || owned[name]) {
			data, err = d.readRendered(name, recorded[name])
			if err != nil {
				return changes, fmt.Errorf("reading %s: %w", d.name, err)
			}
		}
		switch ours := owned[name] && mode.IsRegular(); {
		case wanted && mode.IsRegular() && bytes.Equal(data, file.Data):
			if file.Secret && mode.Perm() != file.Mode() {
				changes.chmod = append(changes.chmod, name)
			}
			continue
		case ours && wanted:
			changes.Written = append(changes.Written, name)
		case ours:
			changes.Removed = append(changes.Removed, name)
		case wanted || wantedDirs[name] || isBelowFile(files, name):
			conflicts = append(conflicts, name)
		case strings.HasPrefix(name, asset.Manifests+"/") || strings.HasPrefix(name, asset.BootstrapManifests+"/"):
			changes.Foreign = append(changes.Foreign, name)
		}
		sum, listed := recorded[name]
		if !owned[name] || sum == checksum(data) {
			continue
		}
		if listed {
			changes.Edited = append(changes.Edited, name)
		}
		// The list may be missing, or encrypted itself. Then only the new contents tell ciphertext that a render wrote.
		if listed || ciphertext.Refuse(file.Data) == nil {
			encrypted = append(encrypted, refuseCiphertext(path.Join(d.name, name), data)...)
		}
	}
	for name := range files {
		if _, ok := present[name]; !ok {
			changes.Written = append(changes.Written, name)
		}
	}
	slices.Sort(changes.Written)
	if err := encrypted.Err(); err != nil {
		return changes, err
	}
	return changes, refuse(d.name, conflicts)
}

// survey returns the mode of all but the directories, wherever a render might write.
func survey(locked *durable.Dir) (map[string]fs.FileMode, error) {
	present := map[string]fs.FileMode{}
	for _, top := range slices.Concat(topFiles, asset.Dirs) {
		info, err := locked.Lstat(top)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
		case !info.IsDir() || isOutput(top):
			present[top] = info.Mode()
		default:
			err = fs.WalkDir(locked.FS(), top, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				info, err = entry.Info()
				if err == nil {
					present[name] = info.Mode()
				}
				return err
			})
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", locked.Name(), err)
		}
	}
	return present, nil
}

func dirsOf(files asset.Set) map[string]bool {
	only := map[string]bool{}
	for _, name := range durable.Parents(files.Paths()) {
		only[name] = true
	}
	return only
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

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
