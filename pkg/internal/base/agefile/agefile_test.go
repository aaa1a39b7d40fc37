package agefile

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/plugin"
	"golang.org/x/crypto/ssh"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Under the name of a plugin, the test binary is one. Its keys are age's own, wrapped.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "age-plugin-test" {
		os.Exit(m.Run())
	}
	p := got(plugin.New("test"))
	p.HandleRecipient(func(data []byte) (age.Recipient, error) { return age.ParseX25519Recipient(string(data)) })
	p.HandleIdentity(func(data []byte) (age.Identity, error) { return age.ParseX25519Identity(string(data)) })
	os.Exit(p.Main())
}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	plaintext  = "the cluster's keys"
	passphrase = "correct horse"
)

type keyPair struct{ private, public string }

func agePair() keyPair {
	key := got(age.GenerateX25519Identity())
	return keyPair{key.String(), key.Recipient().String()}
}

func pluginPair() keyPair {
	inner := agePair()
	return keyPair{plugin.EncodeIdentity("test", []byte(inner.private)), plugin.EncodeRecipient("test", []byte(inner.public))}
}

func sshPair(key crypto.Signer, passphrase string) keyPair {
	block := got(ssh.MarshalPrivateKey(key, ""))
	if passphrase != "" {
		block = got(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
	}
	public := ssh.MarshalAuthorizedKey(got(ssh.NewPublicKey(key.Public())))
	return keyPair{string(pem.EncodeToMemory(block)), strings.TrimSpace(string(public))}
}

func edKey() crypto.Signer { return ed25519.NewKeyFromSeed([]byte(rand.Text() + "sixmor")) }

func protectedPair() keyPair {
	pair := agePair()
	recipient := got(age.NewScryptRecipient(passphrase))
	recipient.SetWorkFactor(4)
	pair.private = string(got(io.ReadAll(got(age.EncryptReader(strings.NewReader(pair.private), recipient)))))
	return pair
}

// user types one answer at each prompt, or has no terminal if that is empty.
type user struct {
	answer string
	asked  int
}

func (u *user) keyring(t *testing.T, files ...string) *Keyring {
	t.Helper()
	k := NewKeyring(Terminal{Plugins: &plugin.ClientUI{}, Passphrase: func(string) (string, error) {
		u.asked++
		if u.answer == "" {
			return "", errors.New("no tty")
		}
		return u.answer, nil
	}})
	for _, file := range files {
		if err := k.Add("key", []byte(file)); err != nil {
			t.Fatal(err)
		}
	}
	return k
}

func encryptTo(t *testing.T, public ...string) []byte {
	recipients := got(new(user).keyring(t).ParseRecipients("list", []byte(strings.Join(public, "\n"))))
	return got(Encrypt("s.age", []byte(plaintext), recipients))
}

func installPlugin(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(got(os.Executable()), filepath.Join(dir, "age-plugin-test")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func wantBadInput(t *testing.T, err error, part string) {
	t.Helper()
	if diagnostics, is := diag.As(err); !is || !strings.Contains(diagnostics.Error(), part) {
		t.Errorf("got %v, want bad input with %q", err, part)
	}
}

func TestEachKindOfKey(t *testing.T) {
	installPlugin(t)
	hybrid := got(age.GenerateHybridIdentity())
	plain := agePair()
	for name, test := range map[string]struct {
		keyPair
		prompts  int
		knowsOwn bool
	}{
		"age":                   {plain, 0, true},
		"age, from Windows":     {keyPair{"\ufeff# made today\r\n" + plain.private + " \r\n", plain.public}, 0, true},
		"post-quantum":          {keyPair{hybrid.String(), hybrid.Recipient().String()}, 0, true},
		"age with a passphrase": {protectedPair(), 1, false},
		"Ed25519":               {sshPair(edKey(), ""), 0, true},
		"RSA":                   {sshPair(got(rsa.GenerateKey(rand.Reader, 2048)), ""), 0, true},
		"SSH with a passphrase": {sshPair(edKey(), passphrase), 1, true},
		"plugin":                {pluginPair(), 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			u := &user{answer: passphrase}
			k := u.keyring(t, test.private)
			file := encryptTo(t, test.public)
			for _, saved := range [][]byte{file, bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))} {
				if text, err := k.Decrypt("s.age", saved); string(text) != plaintext {
					t.Errorf("got %q, %v", text, err)
				}
			}
			_, err := k.Decrypt("s.age", encryptTo(t, agePair().public))
			wantBadInput(t, err, "no key in key opens this")
			if u.asked != test.prompts || !errors.Is(err, ErrNoMatch) {
				t.Errorf("asked %d times; for a stranger's file got %v", u.asked, err)
			}
			if own := string(k.Own().Text()); (own == test.public+"\n") != test.knowsOwn {
				t.Errorf("its own public key is %q", own)
			}
		})
	}
}

func TestAPassphraseThatIsWrongOrNotNeeded(t *testing.T) {
	plain := agePair()
	for _, pair := range []keyPair{protectedPair(), sshPair(edKey(), passphrase)} {
		file := encryptTo(t, pair.public, plain.public)
		for answer, want := range map[string]string{"wrong": "the passphrase is wrong", "": "only a terminal"} {
			_, err := (&user{answer: answer}).keyring(t, pair.private).Decrypt("s.age", file)
			wantBadInput(t, err, want)
		}
		u := &user{}
		if _, err := u.keyring(t, pair.private, plain.private).Decrypt("s.age", file); err != nil || u.asked > 0 {
			t.Errorf("with a key that needs none: asked %d times, %v", u.asked, err)
		}
	}
}

func TestAMissingPluginIsNotBadInput(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	pair := pluginPair()
	k := new(user).keyring(t, pair.private)
	_, decryptErr := k.Decrypt("s.age", encryptTo(t, agePair().public))
	_, encryptErr := Encrypt("s.age", nil, got(k.ParseRecipients("list", []byte(pair.public))))
	for _, err := range []error{decryptErr, encryptErr} {
		if _, isBad := diag.As(err); err == nil || isBad || !strings.Contains(err.Error(), "age-plugin-test") {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoDamageGoesUnnoticed(t *testing.T) {
	pair := agePair()
	k := new(user).keyring(t, pair.private)
	armored := bytes.TrimSpace(encryptTo(t, pair.public))
	for _, file := range [][]byte{armored, got(dearmor("", armored))} {
		for i := range file {
			flipped := bytes.Clone(file)
			flipped[i] ^= 0x10
			for _, spoilt := range [][]byte{flipped, file[:i]} {
				_, err := k.Decrypt("s.age", spoilt)
				wantBadInput(t, err, "s.age: error")
			}
		}
	}
}

func TestWhatIsNotAnAgeFile(t *testing.T) {
	file := string(encryptTo(t, agePair().public))
	first, rest, _ := strings.Cut(file, "\n")
	for text, want := range map[string]string{
		"":                  "it is empty",
		"hunter2\n":         "does not begin as an age file",
		first + "\nhunter2": "armor",
		"\x00GITCRYPT\x00a": "encrypted by git-crypt",
		first + "\n<<<<<<< HEAD\n" + rest + "=======\n" + rest + ">>>>>>> theirs\n": "merge conflict",
		"<<<<<<< HEAD\r\n" + file: "merge conflict",
	} {
		err := Check("s.age", []byte(text))
		wantBadInput(t, err, want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the file: %v", err)
		}
	}
}

func TestMistakenKeysAreNamedAndNeverQuoted(t *testing.T) {
	pair := agePair()
	curve := sshPair(got(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), "")
	check := func(err error, want string) {
		t.Helper()
		wantBadInput(t, err, want)
		if err != nil && strings.Contains(err.Error(), pair.private[20:40]) {
			t.Errorf("the error quotes the key: %v", err)
		}
	}
	for text, want := range map[string]string{
		"# nothing\n":               "holds no key",
		pair.public:                 "key:1: error: this is a public key",
		sshPair(edKey(), "").public: "this is a public key",
		"\n" + pair.private[:60]:    "key:2: error: expected an intact age key",
		curve.private:               "Ed25519 or RSA",
	} {
		check(new(user).keyring(t).Add("key", []byte(text)), want)
	}
	for text, want := range map[string]string{
		"":                                "names no recipient",
		pair.public + "\n" + pair.private: "list:2: error: this is a private key",
		pair.public[:40]:                  "list:1: error",
		"age1":                            "list:1: error",
		curve.public:                      "ssh-ed25519 or ssh-rsa",
	} {
		_, err := new(user).keyring(t).ParseRecipients("list", []byte(text))
		check(err, want)
	}
}

func TestRecipientsAreASet(t *testing.T) {
	a := agePair().public
	b := sshPair(edKey(), "").public
	k := new(user).keyring(t)
	one := got(k.ParseRecipients("", []byte(b+" bo@example.com\n"+a+"\n"+a)))
	other := got(k.ParseRecipients("", []byte("# the team\n"+a+"\n"+b+"  another comment")))
	if text := string(one.Text()); text != a+"\n"+b+" bo@example.com\n" || len(one.Without(other)) > 0 {
		t.Errorf("got %q, of which %v are not among the others", text, one.Without(other))
	}
	hybrid := got(age.GenerateHybridIdentity()).Recipient().String()
	_, err := Encrypt("s.age", nil, one.With(got(k.ParseRecipients("", []byte(hybrid)))...))
	wantBadInput(t, err, "post-quantum")
}
