package outdir

import (
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/hostpath"
)

// CheckApart refuses an output directory that overlaps the secrets or the inputs, so
// that a render never prunes them or reads its own output. secrets may be empty.
func CheckApart(out, secrets string, inputs []string) error {
	var diagnostics diag.Diagnostics
	for _, input := range append([]string{secrets}, inputs...) {
		if input == "" {
			continue
		}
		at := diag.Position{File: input}
		if hostpath.Within(out, input) {
			found := at.Errorf("the output directory %s lies in this one; keep them apart", out)
			diagnostics = append(diagnostics, found...)
		}
		for _, dir := range asset.Dirs {
			if hostpath.Within(input, filepath.Join(out, dir)) {
				const message = "this lies in %s, which a render fills; move it, or choose another --out"
				diagnostics = append(diagnostics, at.Errorf(message, filepath.Join(out, dir))...)
			}
		}
	}
	return diagnostics.Err()
}
