package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// storeFlags are --secrets, --identity and --recipient.
type storeFlags struct {
	path       string
	identities identityFlag
	recipients []string
}

func (f *storeFlags) add(command *cobra.Command, usage string) {
	command.Flags().Var(pathValue{&f.path, "path"}, "secrets", usage)
	f.identities.add(command)
	command.Flags().StringArrayVar(&f.recipients, "recipient", nil,
		"who may read an encrypted store from now on: a public `key`, or a file of them; may repeat")
}

// open locks and reads secrets that exist.
func (f storeFlags) open(ctx context.Context, streams Streams, allow change.Permits) (*secrets.Store, error) {
	location, err := f.location(streams, allow)
	if err != nil {
		return nil, err
	}
	return location.Open(ctx)
}

// location reads the keys that the flags name.
func (f storeFlags) location(streams Streams, allow change.Permits) (secrets.Location, error) {
	keys, err := f.identities.read(streams)
	if err != nil {
		return secrets.Location{}, err
	}
	recipients, err := readRecipients(f.recipients, keys, streams)
	return secrets.Location{
		Path:         f.path,
		Waiting:      streams.waiting,
		Keys:         keys,
		Recipients:   recipients,
		AllowLockout: allow.Has(change.Lockout),
		Reencrypted:  func(c secrets.RecipientChange) { reportRecipients(c, streams) },
	}, err
}

func readRecipients(values []string, keys *agefile.Keyring, streams Streams) (agefile.Recipients, error) {
	var all agefile.Recipients
	for _, value := range values {
		name := "--recipient"
		text := []byte(value)
		var err error
		if value != "" && !agefile.IsKey(value) {
			name, text, err = readInput(value, streams.In, maxKeyFile)
		}
		if err != nil {
			return nil, err
		}
		more, err := keys.ParseRecipients(name, text)
		if err != nil {
			return nil, err
		}
		all = all.With(more...)
	}
	return all, nil
}

func reportRecipients(c secrets.RecipientChange, streams Streams) {
	for _, recipient := range c.Added {
		streams.say("%s: added the recipient %s", c.Path, recipient)
	}
	for _, recipient := range c.Removed {
		streams.say("%s: removed the recipient %s", c.Path, recipient)
	}
	if len(c.Removed) > 0 {
		streams.say("%s: warning: a removed recipient can still open the earlier versions in git's history, "+
			"which hold the same keys; replace every root with `render rotate`, as docs/how-to/rotation.md describes",
			c.Path)
	}
	if !c.Opens {
		streams.say("%s: warning: no --identity of this run opens it; make sure that a recipient can", c.Path)
	}
}
