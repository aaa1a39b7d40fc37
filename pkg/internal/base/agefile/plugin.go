package agefile

import (
	"errors"

	"filippo.io/age"
	"filippo.io/age/plugin"
)

// Terminal is how a key asks the user for something. It is used only when a file needs that key.
type Terminal struct {
	Passphrase func(prompt string) (string, error)
	Plugins    *plugin.ClientUI
}

// pluginFailure is a failure of the environment: the plugin is not installed, or cannot reach its token or service.
type pluginFailure struct{ error }

func isPluginFailure(err error) bool {
	_, is := errors.AsType[pluginFailure](err)
	return is
}

func fromPlugin(err error) error {
	if err == nil || errors.Is(err, age.ErrIncorrectIdentity) {
		return err
	}
	return pluginFailure{err}
}

type pluginIdentity struct{ *plugin.Identity }

func (p pluginIdentity) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	fileKey, err := p.Identity.Unwrap(stanzas)
	return fileKey, fromPlugin(err)
}

type pluginRecipient struct{ *plugin.Recipient }

func (p pluginRecipient) WrapWithLabels(fileKey []byte) ([]*age.Stanza, []string, error) {
	stanzas, labels, err := p.Recipient.WrapWithLabels(fileKey)
	return stanzas, labels, fromPlugin(err)
}
