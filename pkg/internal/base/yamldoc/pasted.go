package yamldoc

import (
	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// pastedText is a key or value that seems to have come through a word processor.
type pastedText struct {
	at   diag.Report
	node *yaml.Node
}

func (d *Decoder) notePasted(r diag.Report, node *yaml.Node) {
	if node.Style == 0 && diag.LooksPasted(node.Value) {
		d.pasted = append(d.pasted, pastedText{r, node})
	}
}

// Items returns the items of a list, or else the node as a list of one.
func (d *Decoder) Items(r diag.Report, node *yaml.Node) []*yaml.Node {
	// Where a list belongs, a typographic dash is probably meant as the mark of an item.
	if node.Style == 0 && diag.Typography(node.Value) != "" {
		d.pasted = append(d.pasted, pastedText{r, node})
	}
	return diag.Items(node)
}

// WarnOfPasted warns of text that was accepted and is probably not what the user meant, such as a password
// in curly quotes. Call it once the values have passed their checks, since an error carries the same hint.
func (d *Decoder) WarnOfPasted() {
	warned := map[*yaml.Node]bool{}
	for _, p := range d.pasted {
		if !warned[p.node] {
			warned[p.node] = true
			p.at.Warnf("%s, or if it is meant, put the whole text in straight quotes", diag.Typography(p.node.Value))
		}
	}
}
