package outdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// checksums returns the list that `sha256sum -c` reads.
func checksums(files asset.Set) asset.File {
	var list bytes.Buffer
	for _, name := range files.Paths() {
		escape := ""
		if strings.Contains(name, `\`) { // as in the name of a mount unit
			escape = `\`
		}
		fmt.Fprintf(&list, "%s%s  %s\n", escape, checksum(files[name].Data), strings.ReplaceAll(name, `\`, `\\`))
	}
	return asset.File{Data: list.Bytes()}
}

// readChecksums returns those of the last render, by path. Without them, edits go unremarked.
func (d *Dir) readChecksums() map[string]string {
	list, _ := d.locked.ReadFile(asset.Checksums)
	return parseChecksums(list)
}

func parseChecksums(list []byte) map[string]string {
	sums := map[string]string{}
	for line := range strings.Lines(string(list)) {
		if sum, name, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "  "); ok {
			sums[strings.ReplaceAll(name, `\\`, `\`)] = strings.TrimPrefix(sum, `\`)
		}
	}
	return sums
}
