package outdir

import (
	"maps"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// secrecy has the path of each secret file of an output, with its SecretParts. The journal stores it, so that a
// later diff knows what it may show of this output.
type secrecy map[string][]string

func secrecyOf(files asset.Set) secrecy {
	s := secrecy{}
	for name, file := range files {
		if file.Secret {
			s[name] = append([]string{}, file.SecretParts...)
		}
	}
	return s
}

// mark is the reverse of secrecyOf.
func (s secrecy) mark(files asset.Set) {
	for name, file := range files {
		file.SecretParts, file.Secret = s[name]
		files[name] = file
	}
}

// union is true of a directory in which each file is from one output or the other.
func (s secrecy) union(other secrecy) secrecy {
	both := maps.Clone(s)
	for name, parts := range other {
		all := append(slices.Clone(parts), s[name]...)
		slices.Sort(all)
		both[name] = slices.Compact(all)
	}
	return both
}
