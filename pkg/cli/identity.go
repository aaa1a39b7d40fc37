package cli

import (
	"filippo.io/age/plugin"
	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

const maxKeyFile = 16 << 20

// identityFlag is the files that --identity names.
type identityFlag []string

func (f *identityFlag) add(command *cobra.Command) {
	command.Flags().StringArrayVar((*[]string)(f), "identity", nil,
		"a `file` with your age or SSH private key, or - for standard input; may repeat")
}

func (f identityFlag) read(streams Streams) (*agefile.Keyring, error) {
	keys := agefile.NewKeyring(terminal(streams))
	for _, path := range f {
		if path == "" || agefile.IsKey(path) {
			return nil, diag.Errorf("--identity takes the path of a file with a private key, or - for standard input")
		}
		name, text, err := readInput(path, streams.In, maxKeyFile)
		if err != nil {
			return nil, err
		}
		if err := keys.Add(name, text); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// terminal asks on the controlling terminal, as ssh does, so that the standard streams may be redirected.
func terminal(streams Streams) agefile.Terminal {
	silent := func(string, ...any) {}
	return agefile.Terminal{
		Plugins: plugin.NewTerminalUI(streams.say, streams.say),
		Passphrase: func(prompt string) (string, error) {
			return plugin.NewTerminalUI(silent, silent).RequestValue("", prompt, true)
		},
	}
}
