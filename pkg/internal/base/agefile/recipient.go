package agefile

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/plugin"
	"filippo.io/age/tag"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

// Recipient is a public key.
type Recipient struct {
	id      string // the key as text
	comment string // of an SSH key
	key     age.Recipient
}

func (r Recipient) String() string { return strings.TrimSpace(r.id + " " + r.comment) }

// Recipients is a set of public keys.
type Recipients []Recipient

// Without returns those that are not among the others. A comment makes no difference.
func (rs Recipients) Without(others Recipients) Recipients {
	return slices.DeleteFunc(slices.Clone(rs), func(r Recipient) bool {
		return slices.ContainsFunc(others, func(other Recipient) bool { return other.id == r.id })
	})
}

// With returns the union of two sets, in order.
func (rs Recipients) With(more ...Recipient) Recipients {
	all := slices.Concat(rs, more)
	slices.SortStableFunc(all, func(a, b Recipient) int { return strings.Compare(a.id, b.id) })
	return slices.CompactFunc(all, func(a, b Recipient) bool { return a.id == b.id })
}

// Text returns a recipients file, as `age -R` reads it.
func (rs Recipients) Text() []byte {
	var text []byte
	for _, r := range rs {
		text = append(text, r.String()+"\n"...)
	}
	return text
}

// IsKey tells a key, of any kind, from the name of a file.
func IsKey(text string) bool {
	text = strings.TrimSpace(text)
	isAge := strings.HasPrefix(text, "age1") && !strings.ContainsAny(text, "./")
	return isAge || strings.Contains(text, " AAAA") || isPrivateKey(text)
}

// isPrivateKey reports whether text is or holds a private key, which no message may quote.
func isPrivateKey(text string) bool {
	marks := []string{"AGE-SECRET-KEY-", "AGE-PLUGIN-", "PRIVATE KEY-----"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// ParseRecipients reads a file with a public key on each line. name is what messages call it.
func (k *Keyring) ParseRecipients(name string, file []byte) (Recipients, error) {
	var all Recipients
	for number, line := range keyLines(file) {
		recipient, err := k.parseRecipient(line)
		if err != nil {
			return nil, diag.Position{File: name, Line: number}.Errorf("%v", err)
		}
		all = all.With(recipient)
	}
	if len(all) == 0 {
		return nil, diag.Position{File: name}.Errorf("this names no recipient")
	}
	return all, nil
}

// keyLines yields each line that is not blank or a comment, with its number.
func keyLines(file []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(string(textfile.Decode(file)), "\n") {
			line = strings.TrimSpace(line)
			isKey := line != "" && !strings.HasPrefix(line, "#")
			if isKey && !yield(i+1, line) {
				return
			}
		}
	}
}

func (k *Keyring) parseRecipient(line string) (Recipient, error) {
	fields := strings.Fields(line)
	r := Recipient{id: line}
	var err error
	switch {
	case isPrivateKey(line):
		return r, errors.New("this is a private key; a recipient is its public key, " +
			"which `age-keygen -y` or `ssh-keygen -y` prints")
	case strings.HasPrefix(line, "age1"):
		r.key, err = k.parseAgeRecipient(line)
	case len(fields) > 1 && slices.Contains([]string{"ssh-ed25519", "ssh-rsa"}, fields[0]):
		r.id = fields[0] + " " + fields[1]
		r.comment = strings.Join(fields[2:], " ")
		r.key, err = agessh.ParseRecipient(r.id)
	default:
		return r, errors.New("expected a public key that starts with age1, ssh-ed25519 or ssh-rsa")
	}
	return r, err
}

func (k *Keyring) parseAgeRecipient(text string) (age.Recipient, error) {
	// Bech32 has no 1 after its separator, so what comes before the last one is the kind.
	switch text[:strings.LastIndex(text, "1")] {
	case "age":
		return age.ParseX25519Recipient(text)
	case "age1pq":
		return age.ParseHybridRecipient(text)
	case "age1tag", "age1tagpq":
		return tag.ParseRecipient(text)
	}
	recipient, err := plugin.NewRecipient(text, k.terminal.Plugins)
	return pluginRecipient{recipient}, err
}
