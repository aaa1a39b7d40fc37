package cli

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// commandsFrom returns a command and all those below it that the help shows.
func commandsFrom(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, below := range command.Commands() {
		if !below.Hidden {
			all = append(all, commandsFrom(below)...)
		}
	}
	return all
}

// parse takes a command line through every check that comes before a command's work, and returns that command.
func parse(args []string, messages io.Writer) (*cobra.Command, error) {
	root := rootCommand(Streams{Out: io.Discard, Err: messages})
	for _, command := range commandsFrom(root) {
		if !command.HasParent() || !command.HasSubCommands() { // the others only ask for a subcommand
			command.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	root.SetArgs(args)
	return root.ExecuteC()
}

// exampleWords splits a line as a shell would, and leaves out sudo and a redirection.
func exampleWords(line string) []string {
	line, _, _ = strings.Cut(strings.TrimPrefix(line, "sudo "), " > ")
	words := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	return words
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range commandsFrom(rootCommand(Streams{})) {
		var shown []*cobra.Command
		for line := range strings.Lines(command.Example) {
			line = strings.TrimSpace(line)
			if line == "" || strings.HasPrefix(line, "#") {
				continue
			}
			words := exampleWords(line)
			var messages bytes.Buffer
			found, err := parse(words[1:], &messages)
			if words[0] != "render" || err != nil || messages.Len() > 0 {
				t.Errorf("%s: %v\n%s", line, err, &messages)
			}
			shown = append(shown, found)
		}
		isOwn := func(c *cobra.Command) bool { return strings.HasPrefix(c.CommandPath(), command.CommandPath()) }
		if !slices.ContainsFunc(shown, isOwn) {
			t.Errorf("%s has no example of itself", command.CommandPath())
		}
	}
}

func helpOf(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if status := Run(t.Context(), args, Streams{Out: &out, Err: &out}); status != statusDone {
		t.Fatalf("%v: exit status %d:\n%s", args, status, &out)
	}
	return out.String()
}

func TestTheHelpShowsExamplesAndPlainSwitches(t *testing.T) {
	for _, command := range commandsFrom(rootCommand(Streams{})) {
		path := strings.Fields(command.CommandPath())[1:]
		help := helpOf(t, append(path, "--help")...)
		if !strings.Contains(help, command.Example) || strings.Contains(help, "[=") {
			t.Errorf("%s:\n%s", command.CommandPath(), help)
		}
		if byCommand := helpOf(t, append([]string{"help"}, path...)...); byCommand != help {
			t.Errorf("render help %s differs from --help:\n%s", path, byCommand)
		}
	}
}

func TestTheHelpGroupsCommandsByWhereTheyRun(t *testing.T) {
	help := helpOf(t, "--help")
	for title, want := range map[string]string{
		"On your machine, offline:": "certs config diff extract images init kubeconfig rotate schema secrets validate",

		"On your machine, talking to the cluster:": "apply deploy serve status",
		"On a node, as root:":                      "etcd guard install start",
		"Anywhere:":                                "completion help version",
	} {
		_, group, _ := strings.Cut(help, title+"\n")
		group, _, _ = strings.Cut(group, "\n\n")
		var names []string
		for line := range strings.Lines(group) {
			names = append(names, strings.Fields(line)[0])
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has %q, want %q", title, got, want)
		}
	}
}

func TestASwitchTakesAValue(t *testing.T) {
	for given, want := range map[string]bool{"--strict": true, "--strict=true": true, "--strict=false": false} {
		command, err := parse([]string{"validate", "--config", "c.yaml", given}, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := command.Flags().GetBool("strict"); got != want || err != nil {
			t.Errorf("%s: got %t, %v", given, got, err)
		}
	}
}

func TestARepeatedFlagDropsNoValueSilently(t *testing.T) {
	const warning = " is given more than once; only the last counts, which is "
	for line, want := range map[string]string{
		"kubeconfig --assets a --user u --user v":                         "warning: --user" + warning + "v\n",
		"kubeconfig --assets a --user u --for 1h --for 9h":                "warning: --for" + warning + "9h\n",
		"serve --assets a --listen :1 --listen :2":                        "warning: --listen" + warning + ":2\n",
		"kubeconfig --assets a --user u --user u --group g --group h":     "",
		"deploy --assets a --pool p --pool q --node m --node n":           "",
		"deploy --assets a --node-binary x --node-binary y":               "",
		"deploy --assets a --allow rotation --allow recreate":             "",
		"extract --to f --tag a --tag b":                                  "",
		"validate --config c --identity i --identity j --strict --strict": "",
	} {
		var messages bytes.Buffer
		if _, err := parse(strings.Fields(line), &messages); err != nil || messages.String() != want {
			t.Errorf("%s: got %q and %v, want %q", line, &messages, err, want)
		}
	}
}

func TestNextStepsInTheImage(t *testing.T) {
	got := firstRender{out: "/my out's", secrets: secrets.Location{Path: "/s"}, inImage: true}.nextSteps()
	for _, want := range []string{`render deploy --assets '/my out'\''s'`, "Its image has no ssh"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
