package object

import (
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Path leads to a field. One that Fit passes to its callback is valid only during the call.
type Path []step

type step struct {
	key   string
	index int // -1 for a key
}

func (p Path) String() string {
	var b strings.Builder
	for _, s := range p {
		if s.index >= 0 {
			fmt.Fprintf(&b, "[%d]", s.index)
		} else {
			b.WriteString("." + s.key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// In moves a report down to the field.
func (p Path) In(r diag.Report) diag.Report {
	for _, s := range p {
		if s.index >= 0 {
			r = r.Index(s.index)
		} else {
			r = r.At(s.key)
		}
	}
	return r
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// SplitPointer returns the keys and indexes in a JSON pointer, such as /metadata/labels/example.com~1rack.
func SplitPointer(pointer string) []string {
	parts := strings.Split(pointer, "/")[1:]
	for i, part := range parts {
		parts[i] = pointerEscapes.Replace(part)
	}
	return parts
}
