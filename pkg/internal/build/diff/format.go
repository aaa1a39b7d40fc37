package diff

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

// Text returns the summary followed by a unified diff, with every list in full.
func (r Report) Text() string {
	var text strings.Builder
	for _, l := range summary(r.plan) {
		text.WriteString(l.String() + "\n")
	}
	for _, c := range r.changes {
		text.WriteString("\n" + c.text(math.MaxInt))
	}
	return text.String()
}

// JSON returns the plan, and the files that differ.
func (r Report) JSON() ([]byte, error) {
	text, err := json.MarshalIndent(struct {
		change.Plan
		Files []string `json:"files"`
	}{r.plan, r.files}, "", "  ")
	return append(text, '\n'), err
}
