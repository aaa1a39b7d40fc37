// Package install lays one node's config onto a host that is already running.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Host is the machine whose root file system is at Root.
type Host struct {
	Root string
	Log  progress.Log
	// Only is "", or a key of Parts.
	Only  string
	Allow change.Permits
}

// Result says what an installation did.
type Result struct {
	Node    record.Identity
	Written int
	// Pending is true while ActivationUnit has yet to run.
	Pending bool
}

// backups has a copy of each file as it was before an installation first replaced it.
// Beside the original, a program that reads a whole directory might still use it.
const backups = paths.State + "/replaced"

// Install writes the machine's files and the unit that puts them into effect. It is safe to kill and rerun.
func (h Host) Install(ctx context.Context, m *machine.Machine) (Result, error) {
	var result Result
	if info, err := os.Stat(h.Root); err != nil || !info.IsDir() {
		return result, diag.Position{File: h.Root}.Errorf("there is no such directory")
	}
	identity, ca := find(m, paths.IdentityFile), find(m, paths.ClusterCA)
	if identity == nil || ca == nil {
		return result, diag.Errorf("this is not a node config that render wrote: it has no %s", paths.IdentityFile)
	}
	var err error
	if result.Node, err = record.ParseIdentity(identity.Data); err != nil {
		return result, err
	}
	if err := h.checkOwner(result.Node, ca.Data); err != nil {
		return result, err
	}
	if err := h.checkChange(result.Node, m); err != nil {
		return result, err
	}
	if h.Only != "" {
		result.Written, err = h.installPart(m, h.Only)
		return result, err
	}
	if err := h.checkSkew(ctx, result.Node, ca.Data); err != nil {
		return result, err
	}
	if err := h.adapt(m); err != nil {
		return result, err
	}
	h.keepLeaves(m)

	// The CA goes first: it is what claims the host, should this be cut off. The inventory goes last.
	dropped := h.dropped(m)
	files := slices.SortedStableFunc(slices.Values(m.AllFiles()), func(a, b machine.File) int { return claims(b) - claims(a) })
	files = slices.DeleteFunc(files, h.has)
	if len(files)+len(dropped) > 0 || !h.hasLinks(m) {
		// Before the files, since a rerun could no longer tell which of them are new.
		if err := h.prepareActivation(m, files, dropped); err != nil {
			return result, err
		}
	}
	result.Written, result.Pending = len(files), h.exists(activationLink)
	for _, name := range dropped {
		if err := h.remove(name); err != nil {
			return result, err
		}
	}
	return result, errors.Join(h.write(m.Dirs, files), h.link(m))
}

func claims(f machine.File) int {
	return map[string]int{paths.ClusterCA: 1, paths.Inventory: -1}[f.Path]
}

func find(m *machine.Machine, name string) *machine.File {
	if i := slices.IndexFunc(m.Files, func(f machine.File) bool { return f.Path == name }); i >= 0 {
		return &m.Files[i]
	}
	return nil
}

func (h Host) write(folders []machine.Dir, files []machine.File) error {
	for _, folder := range folders {
		target, err := securejoin.SecureJoin(h.Root, folder.Path)
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.MkdirAll(target, folder.Mode))
		}
		if err != nil {
			return err
		}
	}
	for _, f := range files {
		target, err := h.path(f.Path)
		if err == nil {
			err = h.backUp(f.Path)
		}
		if err == nil {
			err = durable.WriteFile(target, f.Data, f.Mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h Host) backUp(name string) error {
	data, err := h.read(name)
	if errors.Is(err, fs.ErrNotExist) || h.exists(backups+name) || strings.HasPrefix(name, paths.Own+"/") || strings.HasPrefix(name, paths.Keys+"/") || slices.Contains(h.installed(), name) {
		return nil
	}
	target, pathErr := h.path(backups + name)
	info, statErr := h.lstat(name)
	if err = errors.Join(err, pathErr, statErr); err != nil {
		return err
	}
	h.Log("replacing %s; a copy is in %s", name, backups)
	return durable.WriteFile(target, data, info.Mode().Perm()&0o755)
}

// path returns where a path of the host is from here. Links in its directories are followed as the host would follow them.
func (h Host) path(name string) (string, error) {
	dir, err := securejoin.SecureJoin(h.Root, path.Dir(name))
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", name, err)
	}
	return filepath.Join(dir, path.Base(name)), nil
}

func (h Host) lstat(name string) (fs.FileInfo, error) {
	target, err := h.path(name)
	if err != nil {
		return nil, err
	}
	return os.Lstat(target)
}

func (h Host) exists(name string) bool {
	_, err := h.lstat(name)
	return err == nil
}

func (h Host) read(name string) ([]byte, error) {
	target, err := securejoin.SecureJoin(h.Root, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(target)
}

func (h Host) has(f machine.File) bool {
	info, statErr := h.lstat(f.Path)
	data, err := h.read(f.Path)
	return statErr == nil && err == nil && info.Mode() == f.Mode && bytes.Equal(data, f.Data)
}
