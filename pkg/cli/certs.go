package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/certs"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

func certsCommand(streams Streams) *cobra.Command {
	var assets string
	var within *time.Duration
	format := "table"
	command := &cobra.Command{
		Use:   "certs [--assets DIR]",
		Short: "List certificates and their expiry, of an output or of this node",
		Example: `  # Exit with status 1 if a certificate of the output expires within 30 days
  render certs --assets assets --check 30d

  # On a control-plane node, list its own
  sudo render certs`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			list, err := listCerts(ctx, assets, streams)
			if err != nil {
				return err
			}
			if err := streams.print(formatCerts(list, format)); err != nil {
				return err
			}
			for _, cert := range list {
				if within != nil && time.Until(cert.NotAfter) < *within {
					streams.say("%s is valid only until %s", cert.Name, cert.NotAfter.Format(time.RFC3339))
					err = errFound
				}
			}
			return err
		}),
	}
	dirFlag(command, &assets, "assets", "the rendered output (default: this node)")
	choiceFlag(command, &format, "format", "how to print them", "table", "json")
	const checkUsage = "exit with status 1 if one expires within this `duration`, such as 30d or 12h"
	command.Flags().Func("check", checkUsage, func(text string) error {
		duration, err := record.ParseDuration(text)
		if err != nil || duration < 0 {
			return errors.New("expected a duration such as 30d or 12h")
		}
		within = &duration
		return nil
	})
	return command
}

func listCerts(ctx context.Context, assets string, streams Streams) ([]certs.Cert, error) {
	if assets == "" {
		if _, err := host.Local("/").Identity(); err != nil {
			return nil, err
		}
		return certs.OnNode(os.DirFS("/"))
	}
	files, err := outdir.Read(ctx, assets, streams.waiting)
	if err != nil {
		return nil, err
	}
	return certs.InOutput(files)
}

func formatCerts(list []certs.Cert, format string) ([]byte, error) {
	if format == "json" {
		text, err := json.MarshalIndent(list, "", "  ")
		return append(text, '\n'), err
	}
	rows := [][]string{{"NAME", "EXPIRES", "LEFT", "SUBJECT", "ISSUER"}}
	for _, cert := range list {
		left := "expired"
		if until := time.Until(cert.NotAfter); until > 48*time.Hour {
			left = fmt.Sprintf("%dd", until/(24*time.Hour))
		} else if until > 0 {
			left = until.Round(time.Second).String()
		}
		rows = append(rows, []string{cert.Name, cert.NotAfter.Format(time.RFC3339), left, cert.Subject, cert.Issuer})
	}
	return table(rows)
}
