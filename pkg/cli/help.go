package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageTemplate follows a command's description in its help. The flags are wrapped to the width of the descriptions.
const usageTemplate = `Usage:
{{- if or (not .HasParent) (not .HasAvailableSubCommands)}}
  {{.UseLine}}
{{- end}}
{{- if .HasAvailableSubCommands}}
  {{.CommandPath}} COMMAND
{{- end}}

Examples:
{{.Example}}

{{- range $group := .Groups}}

{{.Title}}
{{- range $.Commands}}{{if and .IsAvailableCommand (eq .GroupID $group.ID)}}
  {{rpad .Name .NamePadding}} {{.Short}}
{{- end}}{{end}}
{{- end}}

{{- if not .AllChildCommandsHaveGroup}}

{{if .Groups}}Anywhere:{{else}}Commands:{{end}}
{{- range .Commands}}{{if and (not .Hidden) (not .GroupID)}}
  {{rpad .Name .NamePadding}} {{.Short}}
{{- end}}{{end}}
{{- end}}

Flags:
{{.LocalFlags.FlagUsagesWrapped 105 | trimTrailingWhitespaces}}
{{- if .HasAvailableSubCommands}}

Run '{{.CommandPath}} COMMAND --help' for a command's flags and examples.
{{- end}}
`

// addGroup adds commands that the help lists under a title, which says where they run.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// addHelp sets how the help of every command looks.
func addHelp(root *cobra.Command) {
	root.SetUsageTemplate(usageTemplate)
	root.InitDefaultHelpCmd()
	help, _, err := root.Find([]string{"help"})
	must(err)
	help.Short = "Print the help of a command"
	help.Example = "  render help deploy"

	printHelp := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = plainSwitch{flag.Value}
			}
		})
		printHelp(command, args)
	})
}

// plainSwitch hides a value's IsBoolFlag method, for which pflag prints [=true|false] after the flag's name.
type plainSwitch struct{ pflag.Value }
