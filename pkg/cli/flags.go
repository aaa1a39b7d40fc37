package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// pathValue is a flag that refuses to be empty, as an unset shell variable would leave it.
type pathValue struct {
	path *string
	kind string
}

var _ pflag.Value = pathValue{}

func (p pathValue) String() string { return *p.path }
func (p pathValue) Type() string   { return p.kind }

func (p pathValue) Set(text string) error {
	if text == "" {
		return errors.New("the path is empty")
	}
	*p.path = text
	return nil
}

func configFlag(command *cobra.Command, path *string) {
	command.Flags().Var(pathValue{path, "file"}, "config", "the cluster's config, or - for standard input")
	require(command, "config")
}

func folderFlag(command *cobra.Command, path *string, name, usage string) {
	command.Flags().Var(pathValue{path, "folder"}, name, usage)
	must(command.MarkFlagDirname(name))
}

func require(command *cobra.Command, name string) { must(command.MarkFlagRequired(name)) }

// must is for calls that fail only if a flag's name is misspelt in this package.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
