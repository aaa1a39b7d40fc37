package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// readDir loads a secrets directory, which need not exist, without its lock. It follows links, which is how
// Kubernetes and secret managers mount files.
func readDir(dir string) (Stored, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Stored{}, fmt.Errorf("reading the secrets: %w", err)
	}
	files, err := readTree(dir, func(name string, isDir bool) bool {
		top, _, _ := strings.Cut(name, "/")
		return isInLayout(name) || isDir && (top == rootsDir || top == leavesDir)
	})
	if err != nil {
		return Stored{}, err
	}
	s, err := newStored(dir, files)
	s.Empty = !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains([]string{durable.Staging, gitignore, lostAndFound}, e.Name())
	})
	s.hasGitignore = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == gitignore })
	return s, err
}

// newStored picks out the files that a render reads, and refuses those that are encrypted. where is what messages
// call the store.
func newStored(where string, all asset.Set) (Stored, error) {
	s := Stored{dir: where, files: asset.Set{}, Empty: len(all) == 0}
	_, s.hasGitignore = all[gitignore]
	var encrypted diag.Diagnostics
	for _, name := range all.Paths() {
		if !isInLayout(name) {
			continue
		}
		s.files[name] = all[name]
		if err := ciphertext.Refuse(all[name].Data); err != nil && !isEncryptedCopy(name) {
			encrypted = append(encrypted, diag.Position{File: path.Join(where, name)}.Errorf("this file %v", err)...)
		}
	}
	return s, encrypted.Err()
}

func isInLayout(name string) bool { return name == historyFile || isRoot(name) || isLeaf(name) }

func isRoot(name string) bool { return strings.HasPrefix(name, rootsDir+"/") }

func isLeaf(name string) bool {
	patterns := []string{"/*.crt", "/*.key", "/nodes/*/*.crt", "/nodes/*/*.key"}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(leavesDir+pattern, name) // the patterns are well formed
		return matches
	})
}

// isEncryptedCopy reports whether a name is such as ca.key.age, which the directory's .gitignore invites, and no
// render reads.
func isEncryptedCopy(name string) bool {
	hasOwnExtension := slices.Contains([]string{"", ".crt", ".key", ".pub", ".json"}, path.Ext(name))
	return isRoot(name) && (!hasOwnExtension || strings.Contains(name, ".key."))
}

const lostAndFound = "lost+found"

// isContent is false for what a tool keeps in a directory for itself. Kubernetes' names start with two dots.
func isContent(name string, _ bool) bool {
	base := path.Base(name)
	return !slices.Contains([]string{durable.Staging, lostAndFound, ".git"}, base) && !strings.HasPrefix(base, "..")
}

// tree collects the wanted files below a directory.
type tree struct {
	wanted func(name string, isDir bool) bool
	files  asset.Set
}

// readTree takes nextRoots for roots/, if a run was killed while it replaced them.
func readTree(dir string, wanted func(name string, isDir bool) bool) (asset.Set, error) {
	t := tree{files: asset.Set{}, wanted: wanted}
	err := t.add(dir, ".", nil)
	if err != nil {
		return nil, fmt.Errorf("reading the secrets: %w", err)
	}
	return t.files, nil
}

// add reads what is at place, and calls it name. above are the directories that lead there, which a link may lead
// back to.
func (t tree) add(place, name string, above []fs.FileInfo) error {
	if name != "." && !t.wanted(name, true) {
		return nil
	}
	info, err := os.Stat(place)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return t.addDir(place, name, info, above)
	case !t.wanted(name, false):
		return nil
	case !info.Mode().IsRegular() && !isInLayout(name): // a secret manager may serve a key through a pipe
		return nil
	}
	data, err := os.ReadFile(place)
	t.files[name] = asset.File{Data: data}
	return err
}

func (t tree) addDir(place, name string, info fs.FileInfo, above []fs.FileInfo) error {
	if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	entries, err := os.ReadDir(place)
	if err != nil {
		return err
	}
	places := map[string]string{}
	for _, entry := range entries {
		places[path.Join(name, entry.Name())] = path.Join(place, entry.Name())
	}
	if next, isPending := places[nextRoots]; isPending {
		places[rootsDir] = next
		delete(places, nextRoots)
	}
	for name, place := range places {
		if err := t.add(place, name, append(above, info)); err != nil {
			return err
		}
	}
	return nil
}
