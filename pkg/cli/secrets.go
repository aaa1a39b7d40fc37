package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

func secretsCommand(streams Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "secrets",
		Short: "Keep the cluster's secrets in one encrypted file, fit to commit",
		Example: `  render secrets pack --secrets assets/secrets --to secrets.age --identity key.txt
  render secrets recipients --secrets secrets.age --identity key.txt`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("expected pack, unpack or recipients") },
	}
	command.AddCommand(packCommand(streams), unpackCommand(streams), recipientsCommand(streams))
	return command
}

func packCommand(streams Streams) *cobra.Command {
	var flags storeFlags
	var to string
	var allow change.Permits
	command := &cobra.Command{
		Use:   "pack --secrets DIR --to FILE.age",
		Short: "Encrypt a secrets directory as a new store",
		Example: `  # For the holder of key.txt alone
  render secrets pack --secrets assets/secrets --to secrets.age --identity key.txt

  # For everyone whose public key is in team.txt
  render secrets pack --secrets assets/secrets --to secrets.age --identity key.txt --recipient team.txt`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			target, err := flags.location(streams, allow)
			if err != nil {
				return err
			}
			target.Path = to
			source := secrets.Location{Path: flags.path, Waiting: streams.waiting}
			if err := errors.Join(wantDirectory(source), wantEncrypted(target)); err != nil {
				return err
			}
			if err := secrets.Copy(ctx, source, target); err != nil {
				return err
			}
			streams.say("packed %s into %s; the directory still holds the keys, so delete it once you have rendered "+
				"with --secrets %[2]s", source.Path, to)
			return nil
		}),
	}
	flags.add(command, "the secrets directory")
	command.Flags().Var(pathValue{&to, "file"}, "to", "the store to create")
	allowFlag(command, &allow, change.Permits{change.Lockout})
	require(command, "secrets")
	require(command, "to")
	return command
}

func unpackCommand(streams Streams) *cobra.Command {
	var flags storeFlags
	var to string
	command := &cobra.Command{
		Use:     "unpack --secrets FILE.age --identity FILE --to DIR",
		Short:   "Decrypt a store into a new secrets directory",
		Example: `  render secrets unpack --secrets secrets.age --identity key.txt --to secrets`,
		Args:    cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			source, err := flags.location(streams, nil)
			if err != nil {
				return err
			}
			target := secrets.Location{Path: to, Waiting: streams.waiting}
			if err := errors.Join(wantEncrypted(source), wantDirectory(target)); err != nil {
				return err
			}
			if err := secrets.Copy(ctx, source, target); err != nil {
				return err
			}
			streams.say("unpacked %s into %s, which holds the cluster's keys in plaintext", source.Path, to)
			return nil
		}),
	}
	command.Flags().Var(pathValue{&flags.path, "file"}, "secrets", "the encrypted store")
	flags.identities.add(command)
	dirFlag(command, &to, "to", "the secrets directory to create")
	require(command, "secrets")
	require(command, "identity")
	require(command, "to")
	return command
}

func recipientsCommand(streams Streams) *cobra.Command {
	var flags storeFlags
	var allow change.Permits
	command := &cobra.Command{
		Use:   "recipients --secrets FILE.age --identity FILE",
		Short: "List who can read a store, or with --recipient, change that",
		Example: `  # List them
  render secrets recipients --secrets secrets.age --identity key.txt

  # Replace them with the public keys in team.txt
  render secrets recipients --secrets secrets.age --identity key.txt --recipient team.txt`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			if err := wantEncrypted(secrets.Location{Path: flags.path}); err != nil {
				return err
			}
			store, err := flags.open(ctx, streams, allow)
			if err != nil {
				return err
			}
			defer store.Close()
			if len(flags.recipients) == 0 {
				return streams.print(store.Recipients().Text(), nil)
			}
			files, err := store.Files()
			if err != nil {
				return err
			}
			return store.Replace(files)
		}),
	}
	flags.add(command, "the encrypted store")
	allowFlag(command, &allow, change.Permits{change.Lockout})
	require(command, "secrets")
	require(command, "identity")
	return command
}

func wantEncrypted(location secrets.Location) error {
	if location.IsEncrypted() {
		return nil
	}
	return diag.Position{File: location.Path}.Errorf("expected an encrypted store: a file whose name ends in .age")
}

func wantDirectory(location secrets.Location) error {
	if !location.IsEncrypted() {
		return nil
	}
	return diag.Position{File: location.Path}.Errorf("expected a directory; a name that ends in .age is for a store")
}
