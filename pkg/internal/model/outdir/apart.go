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
		at := diag.Position{File: input}
		path := resolve(input)
		if within(realOut, path) {
			found := at.Errorf("the output directory %s lies in this one; keep them apart", out)
			diagnostics = append(diagnostics, found...)
		}
		for _, dir := range asset.Dirs {
			if within(path, filepath.Join(realOut, dir)) {
				const message = "this lies in %s, which a render fills; move it, or choose another --out"
				diagnostics = append(diagnostics, at.Errorf(message, filepath.Join(out, dir))...)
			}
		}
	}
	return diagnostics.Err()
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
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
