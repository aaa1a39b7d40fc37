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
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// view is an output in the layout of a review: each node config is a directory of plain files.
type view struct {
	files  asset.Set
	record record.Record
	// machines has, for each machine, the paths within its directory.
	machines map[string][]string
}

func newView(output asset.Set, review bool) view {
	v := view{files: asset.Set{}, machines: map[string][]string{}}
	v.record, _ = record.InManifest(output[asset.Record].Data) // empty before the first render
	for name, file := range output {
		if review || path.Dir(name) != asset.Machines {
			v.files[name] = file
		} else {
			v.addNodeConfig(name, file)
		}
	}
	for name := range v.files {
		if machine, inner, ok := machineOf(name); ok {
			v.machines[machine] = append(v.machines[machine], inner)
		}
	}
	return v
}

func (v view) addNodeConfig(name string, file asset.File) {
	model, err := machine.DecodeRendered(file.Data)
	if err != nil { // edited by hand, so there is no telling what it holds
		v.files[name] = asset.File{Data: file.Data, Secret: true}
		return
	}
	dir := strings.TrimSuffix(name, path.Ext(name))
	for inner, part := range model.Review() {
		part.Secret = slices.Contains(file.SecretParts, strings.TrimPrefix(inner, "files"))
		v.files[dir+"/"+inner] = part
	}
}

// file returns nil if there is none.
func (v view) file(name string) *asset.File {
	if file, present := v.files[name]; present {
		return &file
	}
	return nil
}

func (v view) has(machine string) bool { return v.machines[machine] != nil }

// templateNames returns those of Cluster API's machine templates, which end in a hash.
func (v view) templateNames() []string {
	var names []string
	for name, file := range v.files {
		if path.Dir(name) != asset.Pools || path.Ext(name) != ".yaml" {
			continue
		}
		objects, _ := object.Parse(name, file.Data) // a file that was edited by hand names none
		for _, o := range objects {
			if strings.HasSuffix(o.ID().Kind, "MachineTemplate") {
				names = append(names, o.ID().Name)
			}
		}
	}
	return names
}

// machineOf splits a path of the view into a machine's name and the path within its directory.
func machineOf(name string) (machine, inner string, ok bool) {
	rest, ok := strings.CutPrefix(name, asset.Machines+"/")
	machine, inner, nested := strings.Cut(rest, "/")
	return machine, inner, ok && nested
}

func isText(data []byte) bool {
	isBinary := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\n\t\r", r) }
	return utf8.Valid(data) && !bytes.ContainsFunc(data, isBinary)
}

func describeBinary(data []byte) string {
	return fmt.Sprintf("<%d bytes that are not text, SHA-256 %.8x>\n", len(data), sha256.Sum256(data))
}

func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
