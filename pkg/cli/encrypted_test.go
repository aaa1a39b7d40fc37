package cli_test

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"filippo.io/age"
)

// newAgeKey writes an identity file, and returns its public key.
func (p project) newAgeKey(name string) string {
	key, err := age.GenerateX25519Identity()
	p.check(err)
	p.write(name, key.String()+"\n")
	return key.Recipient().String()
}

// encrypt writes a file in age's binary form.
func (p project) encrypt(name, text string, publicKeys ...string) {
	recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(publicKeys, "\n")))
	p.check(err)
	r, err := age.EncryptReader(strings.NewReader(text), recipients...)
	p.check(err)
	data, err := io.ReadAll(r)
	p.check(err)
	p.write(name, string(data))
}

// shell runs a script in the project, with a git that has none of the user's settings.
func (p project) shell(script string) string {
	p.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.com",
	}
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// as returns the flags that open s.age with an identity file.
func (p project) as(identity string, more ...string) []string {
	return append([]string{"--secrets", p.path("s.age"), "--identity", p.path(identity)}, more...)
}

func (p project) secrets(wantStatus int, command string, args ...string) (out, messages string) {
	p.t.Helper()
	return p.run(wantStatus, "", append([]string{"secrets", command}, args...)...)
}

// withStore returns a rendered project whose s.age is for the identity ann, and her public key.
func withStore(t *testing.T) (project, string) {
	p := newProject(t, single)
	ann := p.newAgeKey("ann")
	wantIn(t, p.render(0, p.as("ann", "--new-secrets")...), "created the cluster's secrets in s.age", "recipient "+ann,
		"1. Commit s.age, and back up a private key that opens it")
	return p, ann
}

// refuses checks that a render fails as bad input, and changes no file.
func (p project) refuses(want string, args ...string) {
	p.t.Helper()
	before := p.files(".")
	wantIn(p.t, p.render(2, args...), want)
	if names := changed(before, p.files(".")); names != nil {
		p.t.Errorf("the refusal %q changed %v", want, names)
	}
}

func TestAStoreChangesOnlyWithItsContents(t *testing.T) {
	p, ann := withStore(t)
	p.write("s.age", strings.ReplaceAll(p.read("s.age"), "\n", "\r\n"))
	first := p.read("s.age")
	wantIn(t, p.render(0, p.as("ann", "--recipient", ann)...), "out is up to date")
	p.write("cluster.yaml", single+"api: {extraSANs: [a.test]}\n")
	p.run(1, p.read("ann"), "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"),
		"--secrets", p.path("s.age"), "--identity", "-")
	if p.read("s.age") != first {
		t.Error("the store changed")
	}
	wantIn(t, p.render(0, p.as("ann")...), "issued nodes/m0/apiserver.crt")
	wantIn(t, p.render(0, p.as("ann")...), "out is up to date")
	for name, text := range p.files(".") {
		isOutput := strings.HasPrefix(name, "out/") && !strings.HasPrefix(name, "out/secrets")
		if strings.Contains(text, " KEY-----") && !isOutput {
			t.Errorf("%s holds a key", name)
		}
	}
}

func TestAStoreMayLieInTheOutputDirectory(t *testing.T) {
	p := newProject(t, single)
	p.newAgeKey("ann")
	flags := []string{"--secrets", p.path("out/s.age"), "--identity", p.path("ann")}
	p.render(0, append(flags, "--new-secrets")...)
	wantIn(t, p.render(0, flags...), "out is up to date")
}

func TestAStoreThatDoesNotOpenNeverStartsACluster(t *testing.T) {
	p, ann := withStore(t)
	p.newAgeKey("stranger")
	p.check(os.RemoveAll(p.path("out")))
	p.refuses("s.age: error: no key in stranger opens this", p.as("stranger", "--new-secrets")...)
	p.refuses("name your private key with --identity", "--secrets", p.path("s.age"), "--new-secrets", "--recipient", ann)
	whole := p.read("s.age")
	for _, spoilt := range []string{"", whole[:len(whole)/2], whole[:2000] + whole[2065:]} {
		p.write("s.age", spoilt)
		p.refuses("s.age: error: this file is damaged", p.as("ann", "--new-secrets")...)
	}
	for _, other := range []string{"", "a password"} {
		p.encrypt("s.age", other, ann)
		p.refuses("this is not a store of secrets", p.as("ann", "--new-secrets")...)
	}
	p.check(os.Remove(p.path("s.age")))
	p.refuses("there are no secrets here", p.as("ann")...)
	p.refuses("needs a --recipient", "--secrets", p.path("s.age"), "--new-secrets")
	p.check(os.Symlink("unmounted/s.age", p.path("s.age")))
	p.refuses("a link to a file that is not there", p.as("ann", "--new-secrets")...)
}

func TestChangingTheRecipients(t *testing.T) {
	p, ann := withStore(t)
	p.shell("ssh-keygen -q -t ed25519 -N '' -C bo@example.com -f bo")
	bo := p.read("bo.pub")
	p.refuses("--allow lockout", p.as("ann", "--recipient", p.path("bo.pub"))...)
	wantIn(t, p.render(0, p.as("ann", "--recipient", ann, "--recipient", bo)...), "added the recipient "+bo, "up to date")

	p.write("cluster.yaml", single+"api: {extraSANs: [a.test]}\n")
	p.render(0, p.as("bo")...)
	if list, _ := p.secrets(0, "recipients", p.as("ann")...); list != ann+"\n"+bo {
		t.Errorf("after a write it remembers %q", list)
	}

	_, said := p.secrets(0, "recipients", p.as("ann", "--recipient", bo, "--allow", "lockout")...)
	wantIn(t, said, "removed the recipient "+ann, "git's history", "render rotate", "no --identity of this run opens it")
	p.refuses("no key in ann", p.as("ann")...)
	wantIn(t, p.render(0, p.as("bo")...), "out is up to date")
}

func TestMistakesWithKeysOnTheCommandLine(t *testing.T) {
	p, ann := withStore(t)
	private := strings.TrimSpace(p.read("ann"))
	for want, args := range map[string][]string{
		"this is a private key":     p.as("ann", "--recipient", private),
		"ann:1: error: this is a p": p.as("ann", "--recipient", p.path("ann")),
		"takes the path of a file":  {"--secrets", p.path("s.age"), "--identity", private},
		"names no recipient":        p.as("ann", "--recipient", ""),
		"there is no such file":     p.as("nobody"),
		"is for an encrypted store": {"--new-secrets", "--recipient", ann},
		"whose name ends in .age":   {"--secrets", p.path("ann")},
		"[recipient review]":        {"--review", "--recipient", ann},
	} {
		said := p.render(2, args...)
		wantIn(t, said, want)
		if strings.Contains(said, private) {
			t.Errorf("%q shows the key", want)
		}
	}
}

func TestPackAndUnpackCarryEveryFile(t *testing.T) {
	p := newProject(t, single)
	ann := p.newAgeKey("ann")
	p.render(0, "--secrets", p.path("plain"), "--new-secrets")
	p.write("plain/roots/spare/ca.key", "of a later version")
	p.write("plain/notes/README", "ours")
	want := p.files("plain")
	pack := []string{"--secrets", p.path("plain"), "--to", p.path("s.age"), "--recipient", ann}
	_, said := p.secrets(0, "pack", pack...)
	wantIn(t, said, "the directory still holds the keys", "no --identity of this run opens it")
	packed := p.read("s.age")
	wantIn(t, p.render(0, p.as("ann")...), "out is up to date")
	_, said = p.secrets(2, "pack", pack...)
	wantIn(t, said, "it is not overwritten")
	if p.read("s.age") != packed {
		t.Error("the store changed")
	}

	p.write("cluster.yaml", single+"api: {extraSANs: [a.test]}\n")
	p.render(0, p.as("ann")...)
	p.secrets(0, "unpack", p.as("ann", "--to", p.path("again"))...)
	names := strings.Join(changed(want, p.files("again")), " ")
	if names != ".age-recipients leaves/nodes/m0/apiserver.crt leaves/nodes/m0/apiserver.key" {
		t.Errorf("differ: %s", names)
	}
	p.wantPrivate("again")
	_, said = p.secrets(2, "unpack", p.as("ann", "--to", p.path("plain"))...)
	wantIn(t, said, "it is not overwritten")
	_, said = p.secrets(0, "pack", "--secrets", p.path("again"), "--to", p.path("again.age"))
	wantIn(t, said, "added the recipient "+ann)
}

func (p project) wantPrivate(dir string) {
	p.walk(dir, func(name string, info fs.FileInfo) {
		if info.Mode().Perm()&0o077 != 0 {
			p.t.Errorf("%s/%s has the mode %v", dir, name, info.Mode())
		}
	})
}

func TestWhatPackRefuses(t *testing.T) {
	p := newProject(t, single)
	ann := p.newAgeKey("ann")
	p.render(0)
	p.check(os.Remove(p.path("out/secrets/roots/current/ca.key")))
	for want, paths := range map[string][2]string{
		"ca.key: error: it is missing": {"out/secrets", "s.age"},
		"but out/secrets is":           {"out", "s.age"},
		"there are no secrets here":    {"none", "s.age"},
		"whose name ends in .age":      {"out/secrets", "s.tar"},
		"expected a directory":         {"a.age", "s.age"},
		"keep the two apart":           {"out/secrets", "out/secrets/s.age"},
	} {
		_, said := p.secrets(2, "pack", "--secrets", p.path(paths[0]), "--to", p.path(paths[1]), "--recipient", ann)
		wantIn(t, said, want)
		if p.exists(paths[1]) || p.exists("none") {
			t.Errorf("%q created something", want)
		}
	}
}

func TestTheAgeCommandAndTarOpenAndMakeAStore(t *testing.T) {
	p, ann := withStore(t)
	if output, err := exec.Command("go", "build", "-o", p.dir, "filippo.io/age/cmd/age").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if said := p.shell("mkdir -m 700 plain; ./age -d -i ann s.age | tar -x -C plain"); said != "" {
		t.Error(said)
	}
	p.wantPrivate("plain")
	wantIn(t, p.render(0, "--secrets", p.path("plain")), "out is up to date")

	p.shell("mv plain/.age-recipients list; tar -c -C plain . | ./age -R list -o s.age")
	wantIn(t, p.render(0, p.as("ann")...), "out is up to date")
	p.write("cluster.yaml", single+"api: {extraSANs: [a.test]}\n")
	p.refuses("does not say who may read it", p.as("ann")...)
	p.render(0, p.as("ann", "--recipient", ann)...)
}

const withPassword = single + `  files:
    - {path: /etc/a, contents: {secretFile: password.age}}
    - {path: /etc/b, contents: {secretFile: password.age}}
`

func TestAnEncryptedSecretFile(t *testing.T) {
	p := newProject(t, withPassword)
	ann := p.newAgeKey("ann")
	p.newAgeKey("stranger")
	p.encrypt("password.age", "hunter2\r\n", ann)
	p.refuses("password.age: error: this is encrypted; name your private key")
	p.refuses("password.age: error: no key in stranger", "--identity", p.path("stranger"))
	p.render(0, "--identity", p.path("ann"))
	files := p.machine("m0")
	if files["/etc/a"] != "hunter2\r\n" || files["/etc/b"] != files["/etc/a"] {
		t.Errorf("the machine gets %q and %q", files["/etc/a"], files["/etc/b"])
	}

	node := newProject(t, "")
	for path, text := range files {
		if name, ok := strings.CutPrefix(path, "/etc/render/"); ok {
			node.write(name, text)
		}
	}
	node.render(0, "--secrets", p.path("out/secrets"))
	want := p.files("out")
	maps.DeleteFunc(want, func(name, _ string) bool { return strings.HasPrefix(name, "secrets/") })
	if names := changed(want, node.files("out")); names != nil {
		t.Errorf("on the first control-plane node these differ: %v", names)
	}

	p.write("cluster.yaml", withPassword+"    - {path: /etc/c, contents: {file: password.age}}\n")
	p.refuses("files[2].contents: password.age is encrypted by age", "--identity", p.path("ann"))
	p.write("cluster.yaml", withPassword)
	p.encrypt("password.age", ciphertexts["SOPS"], ann)
	p.refuses("what password.age decrypts to is encrypted by SOPS", "--identity", p.path("ann"))
}

func TestChecksNeedNoIdentity(t *testing.T) {
	p := newProject(t, withPassword+"trustedCAs: [{secretFile: ca.age}]\n")
	ann := p.newAgeKey("ann")
	p.encrypt("password.age", "hunter2", ann)
	p.encrypt("ca.age", "not a certificate", ann)
	config := p.path("cluster.yaml")
	p.render(0, "--review", "--identity", p.path("ann"))
	p.run(0, "", "diff", "--config", config, "--out", p.path("out"), "--review")
	_, said := p.run(0, "", "validate", "--config", config, "--strict")
	wantIn(t, said, "ca.age is encrypted, so its contents are not checked")
	_, said = p.run(2, "", "validate", "--config", config, "--identity", p.path("ann"))
	wantIn(t, said, "trustedCAs[0]")
	p.write("password.age", "hunter2")
	_, said = p.run(2, "", "validate", "--config", config)
	wantIn(t, said, "password.age: error: this file is damaged")
}

func TestASlipStartsNoClusterWithPlainSecrets(t *testing.T) {
	p, _ := withStore(t)
	p.check(os.Rename(p.path("s.age"), p.path("secrets.age")))
	p.check(os.RemoveAll(p.path("out")))
	p.refuses("did you mean --secrets secrets.age?", "--identity", p.path("ann"))
	p.check(os.Mkdir(p.path("s.age"), 0o700))
	p.refuses("would not be encrypted", p.as("ann", "--new-secrets")...)
	p.refuses("would not be encrypted", "--secrets", p.path("new.age")+"/", "--new-secrets")
	p.refuses("--identity and --recipient are both -", "--identity", "-", "--recipient", "-")
	p.render(0, "--new-secrets")
}

func TestAValueThatDecryptsToNothingGetsAWarning(t *testing.T) {
	p := newProject(t, single+"machineDefaults: {files: [{path: /etc/a, contents: {secretFile: a.age}}]}\n")
	p.encrypt("a.age", "", p.newAgeKey("ann"))
	wantIn(t, p.render(0, "--identity", p.path("ann")), "a.age decrypts to nothing")
}
