package object

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// maxStem leaves space, within 200 bytes, for a hash and the extension.
const maxStem = 184

// FileNames returns a flat file name for each object. A name depends on which
// other objects there are, but not on their order.
func FileNames(objects []Object) []string {
	names := make([]string, len(objects))
	uses := map[string]int{}
	for i, o := range objects {
		names[i] = stem(o.ID())
		uses[names[i]]++
	}
	for i, o := range objects {
		if uses[names[i]] > 1 {
			id := o.ID()
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", id.Group, id.Kind, id.Namespace, id.Name))
			// No stem has "__", so a hashed name cannot meet a plain one.
			names[i] += fmt.Sprintf("__%x", sum[:4])
		}
		names[i] += ".yaml"
	}
	return names
}

func stem(id ID) string {
	name := portable(id.Kind) + "_" + portable(id.Name)
	if id.Namespace != "" {
		name = portable(id.Namespace) + "_" + name
	}
	if strings.HasPrefix(name, ".") { // tools skip hidden files
		name = "-" + name[1:]
	}
	return name[:min(len(name), maxStem)]
}

// portable keeps to what every file system and shell takes.
func portable(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.", r) {
			return r
		}
		return '-'
	}, strings.ToLower(s))
}
