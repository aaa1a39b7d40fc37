package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

var errEmptyPath = errors.New("the path is empty")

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
		return errEmptyPath
	}
	*p.path = text
	return nil
}

// listValue is a flag that may repeat. The function takes each of its values.
type listValue func(text string) error

func (l listValue) String() string        { return "" }
func (l listValue) Type() string          { return "value" }
func (l listValue) Set(text string) error { return l(text) }

func listFlag(command *cobra.Command, name, usage string, add listValue) {
	command.Flags().Var(add, name, usage+"; may repeat")
}

func configFlags(command *cobra.Command, source *configSource) {
	command.Flags().Var(pathValue{&source.path, "file"}, "config", "the cluster's config, or - for standard input")
	must(command.MarkFlagFilename("config", "yaml", "yml", "json"))
	require(command, "config")
	command.Flags().BoolVar(&source.strict, "strict", false, "fail on a warning about the config")
}

func choiceFlag(command *cobra.Command, chosen *string, name, usage string, options ...string) {
	list := strings.Join(options, ", ")
	usage += ": the `name` is one of " + list
	if *chosen != "" {
		usage += " (default " + *chosen + ")"
	}
	command.Flags().Func(name, usage, func(text string) error {
		choice := strings.ToLower(text)
		if !slices.Contains(options, choice) {
			return errors.New("expected one of " + list)
		}
		*chosen = choice
		return nil
	})
	must(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp)))
}

func timeoutFlag(command *cobra.Command, timeout *time.Duration, usage string) {
	usage = fmt.Sprintf("a `duration`: %s (default %s)", usage, *timeout)
	command.Flags().Func("timeout", usage, func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New("expected a duration of more than zero, such as 20m")
		}
		*timeout = duration
		return nil
	})
}

func allowFlag(command *cobra.Command, given *change.Permits, known change.Permits) {
	var names []string
	for _, permit := range append(slices.Clone(known), change.Everything) {
		names = append(names, string(permit))
	}
	listFlag(command, "allow", "for this run, allow what an error `names`", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			if slices.Contains(config.Waiver("").Choices(), name) {
				return fmt.Errorf("this one lasts, and belongs in the config: allow: [%s]", name)
			}
			if !slices.Contains(names, name) {
				return errors.New("expected any of " + strings.Join(names, ", "))
			}
			*given = append(*given, change.Permit(name))
		}
		return nil
	})
	must(command.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

func dirFlag(command *cobra.Command, path *string, name, usage string) {
	command.Flags().Var(pathValue{path, "dir"}, name, usage)
	must(command.MarkFlagDirname(name))
}

func assetsFlag(command *cobra.Command, dir *string) {
	dirFlag(command, dir, "assets", "the rendered output")
	require(command, "assets")
}

func serverFlag(command *cobra.Command, server *record.Endpoint) {
	command.Flags().Func("server", "reach the API at this `host:port`, in place of api.endpoint",
		func(text string) error { return server.UnmarshalText([]byte(text)) })
}

// versionFlag lets a unit refuse an image that is not the renderer which wrote that unit.
func versionFlag(command *cobra.Command) {
	const usage = "refuse to run unless this renderer is that `version`"
	command.Flags().Func("require-version", usage, func(version string) error {
		if version != buildinfo.Version {
			return fmt.Errorf("this renderer is version %s; "+
				"use the image of that version, or render again with this one", buildinfo.Version)
		}
		return nil
	})
}

func require(command *cobra.Command, name string) { must(command.MarkFlagRequired(name)) }

// must is for calls that fail only if a flag's name is misspelt in this package.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
