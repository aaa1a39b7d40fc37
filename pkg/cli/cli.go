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
	root := rootCommand(streams)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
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

// rootCommand is a render, with every other command below it.
func rootCommand(streams Streams) *cobra.Command {
	root := renderCommand(streams)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.Version = buildinfo.Version
	root.SetVersionTemplate("render {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version")
	addGroup(root, "On your machine, offline:",
		initCommand(streams),
		validateCommand(streams),
		diffCommand(streams),
		configCommand(streams),
		schemaCommand(streams),
		imagesCommand(streams),
		extractCommand(streams),
		secretsCommand(streams),
		rotateCommand(streams),
		certsCommand(streams),
		kubeconfigCommand(streams),
	)
	addGroup(root, "On your machine, talking to the cluster:",
		deployCommand(streams),
		statusCommand(streams),
		applyCommand(streams),
		serveCommand(streams),
	)
	addGroup(root, "On a node, as root:",
		installCommand(streams),
		etcdCommand(streams),
		startCommand(streams),
		guardCommand(streams),
		agentCommand(streams),
	)
	root.AddCommand(versionCommand(streams))
	addCompletion(root)
	addHelp(root)
	checkRepeatedFlags(root, streams)
	return root
}

// addCompletion has an unknown shell refused. Cobra would print its help where a script is expected.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	must(err)
	completion.Short = "Print a completion script for bash, zsh, fish or powershell"
	completion.Example = "  render completion bash > /etc/bash_completion.d/render"
	for _, shell := range completion.Commands() {
		shell.Example = fmt.Sprintf("  render completion %[1]s > render.%[1]s", shell.Name())
	}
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
