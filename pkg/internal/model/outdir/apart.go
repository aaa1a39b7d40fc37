package outdir

import (
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// CheckApart refuses an output directory that overlaps the secrets or the inputs, so
// that a render never prunes them or reads its own output. secrets may be empty.
func CheckApart(out, secrets string, inputs []string) error {
	var diagnostics diag.Diagnostics
	realOut := resolve(out)
	for _, input := range append([]string{secrets}, inputs...) {
		if input == "" {
			continue
		}
		at, path := diag.Position{File: input}, resolve(input)
		if within(realOut, path) {
			diagnostics = append(diagnostics, at.Errorf("the output directory %s lies in this one; keep them apart", out)...)
		}
		for _, folder := range asset.Dirs {
			if within(path, filepath.Join(realOut, folder)) {
				diagnostics = append(diagnostics, at.Errorf("this lies in %s, which a render fills; move it, or choose another --out", filepath.Join(out, folder))...)
			}
		}
	}
	return diagnostics.Err()
}

func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// resolve returns an absolute path without links, as far as it exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
