package diff

import (
	"encoding/json"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

// Text returns the summary, with every list in full, followed by a unified diff.
func (r Report) Text() string {
	var text strings.Builder
	for _, l := range summary(r.plan) {
		text.WriteString(l.String() + "\n")
	}
	for _, c := range r.changes {
		text.WriteString("\n" + c.String())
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
