package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/build/diff"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
)

func diffCommand(streams Streams) *cobra.Command {
	var o renderOptions
	format := "text"
	command := &cobra.Command{
		Use:   "diff --config FILE --out DIR",
		Short: "Show what a render would change, and the effect on the cluster",
		Long: `Show what a render would change, and the effect on the cluster. It writes nothing. The exit status
is 1 if there is a change.`,
		Example: `  # After editing the config, before rendering again
  render diff --config cluster.yaml --out assets

  # As a comment for a pull request, with no secrets at hand
  render diff --config cluster.yaml --out review --review --format markdown`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			return o.withOutput(ctx, streams, outdir.Look, func(r rendered) error {
				return printDiff(r, o.review, format, streams)
			})
		}),
	}
	o.flags(command, "the output to compare with")
	choiceFlag(command, &format, "format",
		"markdown suits a pull request, and json a program", "text", "markdown", "json")
	return command
}

func printDiff(r rendered, review bool, format string, streams Streams) error {
	earlier, err := r.dir.Earlier()
	if err != nil {
		return err
	}
	report, err := diff.Compare(earlier, r.files, review)
	if err != nil {
		return err
	}
	switch {
	case format == "json":
		err = streams.print(report.JSON())
	case format == "markdown":
		err = streams.print([]byte(report.Markdown()), nil)
	case !report.Empty():
		err = streams.print(colourDiff(report.Text(), streams.Out), nil)
	}
	if err == nil && !report.Empty() {
		return errFound
	}
	return err
}

func colourDiff(text string, w io.Writer) []byte {
	if !takesColour(w) {
		return []byte(text)
	}
	var painted []byte
	for line := range strings.Lines(text) {
		if style := map[byte]string{'+': "32", '-': "31", '@': "36"}[line[0]]; style != "" {
			line = "\x1b[" + style + "m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
		}
		painted = append(painted, line...)
	}
	return painted
}
