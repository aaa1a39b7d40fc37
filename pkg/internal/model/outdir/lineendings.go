package outdir

import (
	"bytes"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// asRendered returns a file of the last render. A review output is committed, and git may convert its line endings on
// the way in or out. That is undone where the file's recorded checksum shows it to be the only change.
func (d *Dir) asRendered(name string, data []byte) []byte {
	if !d.review {
		return data
	}
	sum := d.recordedSums()[name]
	if checksum(data) == sum {
		return data
	}
	withLF := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if name == asset.Checksums || checksum(withLF) == sum {
		return withLF
	}
	if withCRLF := bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n")); checksum(withCRLF) == sum {
		return withCRLF
	}
	return data
}
