package outdir

import (
	"bytes"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// recordedSums returns the checksums of the last render, by path. Without them, edits go unremarked.
func (d *Dir) recordedSums() map[string]string {
	if d.locked == nil {
		return nil
	}
	list, _ := d.locked.ReadFile(asset.Checksums)
	return parseChecksums(list)
}

// readRendered reads a file of the last render. A review output is committed, and git may convert its line endings on
// the way in or out. That is undone where the file's recorded checksum shows it to be the only change.
func (d *Dir) readRendered(name, sum string) ([]byte, error) {
	data, err := d.locked.ReadFile(name)
	if err != nil || !d.review || checksum(data) == sum {
		return data, err
	}
	withLF := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if name == asset.Checksums || checksum(withLF) == sum {
		return withLF, nil
	}
	if withCRLF := bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n")); checksum(withCRLF) == sum {
		return withCRLF, nil
	}
	return data, nil
}
