// Package diff says what a render would change, in a form that a person can review and that holds no secret.
package diff

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// view is an output in the layout of a review: each node config is a directory of plain files.
type view struct {
	files  asset.Set
	record record.Record
}

func newView(output asset.Set, review bool) view {
	v := view{files: asset.Set{}}
	v.record, _ = record.InManifest(output[asset.Record].Data) // empty before the first render
	for name, file := range output {
		if review || path.Dir(name) != asset.Machines {
			v.files[name] = file
			continue
		}
		model, err := machine.Decode(file.Data)
		if err != nil { // edited by hand, so there is no telling what it holds
			v.files[name] = asset.File{Data: file.Data, Secret: true}
			continue
		}
		dir := strings.TrimSuffix(name, path.Ext(name))
		for inner, part := range model.Review() {
			part.Secret = slices.Contains(file.SecretParts, strings.TrimPrefix(inner, "files"))
			v.files[dir+"/"+inner] = part
		}
	}
	return v
}

// machineOf splits a path of the view into a machine's name and the path within its directory.
func machineOf(name string) (machine, inner string, ok bool) {
	rest, ok := strings.CutPrefix(name, asset.Machines+"/")
	machine, inner, nested := strings.Cut(rest, "/")
	return machine, inner, ok && nested
}

func (v view) machines() map[string][]string {
	files := map[string][]string{}
	for name := range v.files {
		if machine, inner, ok := machineOf(name); ok {
			files[machine] = append(files[machine], inner)
		}
	}
	return files
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\n\t\r", r) })
}

func describeBinary(data []byte) string {
	return fmt.Sprintf("<%d bytes that are not text, SHA-256 %.8x>\n", len(data), sha256.Sum256(data))
}

func union[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
