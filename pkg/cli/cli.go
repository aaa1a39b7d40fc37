// Package cli is the render command: its flags, streams and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

const (
	statusDone        = 0
	statusFound       = 1 // a difference, or a certificate near its end
	statusBadInput    = 2 // retrying will not help
	statusEnvironment = 3 // retrying may help
)

// Run runs the command line args, which leave out the program's name, and returns the exit status.
func Run(ctx context.Context, args []string, streams Streams) int {
	root := renderCommand(streams)
	root.AddCommand(
		initCommand(streams),
		diffCommand(streams),
		deployCommand(streams),
		statusCommand(streams),
		applyCommand(streams),
		certsCommand(streams),
		kubeconfigCommand(streams),
		secretsCommand(streams),
		etcdCommand(streams),
		rotateCommand(streams),
		schemaCommand(streams),
		validateCommand(streams),
		configCommand(streams),
		imagesCommand(streams),
		versionCommand(streams),
		serveCommand(streams),
		installCommand(streams),
		startCommand(streams),
		guardCommand(streams),
		agentCommand(streams),
		extractCommand(streams),
	)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.Version = buildinfo.Version
	root.SetVersionTemplate("render {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version")
	addCompletion(root)
	checkRepeatedPaths(root, streams)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return statusDone
	}
	if errors.Is(err, errFound) {
		return statusFound
	}
	if diagnostics, ok := diag.As(err); ok {
		streams.report(diagnostics)
		return statusBadInput
	}
	if _, ran := errors.AsType[failure](err); !ran {
		streams.say("error: %v\nSee '%s --help'.", err, command.CommandPath())
		return statusBadInput
	}
	streams.say("error: %v%s", err, remedy(err))
	return statusEnvironment
}

// addCompletion has an unknown shell refused. Cobra would print its help where a script is expected.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	must(err)
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return errors.New("expected bash, zsh, fish or powershell")
	}
}

// errFound ends a command that has printed what it found.
var errFound = errors.New("found")

// failure marks an error from a command's own work, as opposed to a mistake in the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// action adapts a command's work to cobra.
func action(work func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := work(command.Context()); err != nil {
			return failure{err}
		}
		return nil
	}
}

func remedy(err error) string {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Sprintf("\nThis ran as user %d. In a container, "+
			"pass --user \"$(id -u):$(id -g)\" to docker run, and create the output directory first.", os.Getuid())
	case errors.Is(err, syscall.EROFS):
		return "\nIn a container, that directory has to be a writable mount."
	}
	return ""
}
