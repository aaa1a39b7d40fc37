package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var errRepeatedConfig = errors.New("--config is given more than once, and takes one file; " +
	"to lay one config over another, write `extends: [FILE]` in it")

// recordedPath is a flag that takes one path, and remembers each that it was given.
type recordedPath struct {
	pathValue
	given []string
}

func (p *recordedPath) Set(text string) error {
	p.given = append(p.given, text)
	return p.pathValue.Set(text)
}

// checkRepeatedPaths keeps any command from dropping a path without a word. A second --config is refused, since whoever
// gives two expects a merge. For other flags the last still counts, as a script that overrides its defaults expects.
//
// The check is not in Set, because cobra parses the flags twice for a completion.
func checkRepeatedPaths(root *cobra.Command, streams Streams) {
	recordPaths(root)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := checkStandardInput(command)
		command.Flags().Visit(func(flag *pflag.Flag) {
			path, isPath := flag.Value.(*recordedPath)
			switch {
			case !isPath || len(path.given) == 1:
			case flag.Name == "config":
				err = errRepeatedConfig
			case len(slices.Compact(path.given)) > 1:
				streams.say("warning: --%s is given more than once; only the last counts, which is %s", flag.Name, path)
			}
		})
		return err
	}
}

// checkStandardInput refuses a second flag that reads it, which would find it empty.
func checkStandardInput(command *cobra.Command) error {
	var readers []string
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if value == "-" && slices.Contains([]string{"config", "identity", "recipient"}, flag.Name) {
				readers = append(readers, "--"+flag.Name)
			}
		}
	})
	if len(readers) > 1 {
		return fmt.Errorf("%s and %s are both -, and only one can read standard input", readers[0], readers[1])
	}
	return nil
}

func recordPaths(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if path, isPath := flag.Value.(pathValue); isPath {
			flag.Value = &recordedPath{pathValue: path}
		}
	})
	for _, below := range command.Commands() {
		recordPaths(below)
	}
}
