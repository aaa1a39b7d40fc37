package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

func extractCommand() *cobra.Command {
	var target string
	command := &cobra.Command{
		Use:   "extract --to FILE",
		Short: "Copy this program out of its image",
		Args:  cobra.NoArgs,
		RunE: action(func(context.Context) error {
			program, err := buildinfo.This().Executable()
			if err != nil {
				return err
			}
			if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
				return diag.Position{File: target}.Errorf("--to names the new file, such as %s/render", target)
			}
			return durable.WriteFile(target, program, 0o755)
		}),
	}
	command.Flags().Var(pathValue{&target, "file"}, "to", "where to put the copy")
	require(command, "to")
	versionFlag(command)
	return command
}
