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

// recordedValue is a flag that takes one value, and remembers each that it was given.
type recordedValue struct {
	pflag.Value
	given []string
}

func (v *recordedValue) Set(text string) error {
	v.given = append(v.given, text)
	return v.Value.Set(text)
}

// checkRepeatedFlags keeps any command from dropping a value without a word. A second --config is refused, since
// whoever gives two expects a merge. For other flags the last counts, as a script that overrides its defaults expects.
//
// The check is not in Set, because cobra parses the flags twice for a completion.
func checkRepeatedFlags(root *cobra.Command, streams Streams) {
	recordValues(root)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := checkStandardInput(command)
		command.Flags().Visit(func(flag *pflag.Flag) {
			value, isRecorded := flag.Value.(*recordedValue)
			switch {
			case !isRecorded || len(value.given) == 1:
			case flag.Name == "config":
				err = errRepeatedConfig
			case len(slices.Compact(slices.Clone(value.given))) > 1:
				streams.say("warning: --%s is given more than once; only the last counts, which is %s",
					flag.Name, value.given[len(value.given)-1])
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

func recordValues(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if takesOneValue(flag) {
			flag.Value = &recordedValue{Value: flag.Value}
		}
	})
	for _, below := range command.Commands() {
		recordValues(below)
	}
}

func takesOneValue(flag *pflag.Flag) bool {
	switch flag.Value.(type) {
	case pflag.SliceValue, listValue:
		return false
	}
	return flag.Value.Type() != "bool"
}
