package cli

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
)

// table aligns rows in columns.
func table(rows [][]string) ([]byte, error) {
	var text bytes.Buffer
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // Flush reports any error
	}
	err := w.Flush()
	return text.Bytes(), err
}
