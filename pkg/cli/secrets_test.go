package cli_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNewSANReissuesOnlyTheAPIServers(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	before := p.files("out/secrets")
	p.write("cluster.yaml", strings.Replace(several, "api: {", "api: {extraSANs: [New.example.com], ", 1))
	wantIn(t, p.render(0), "issued nodes/m0/apiserver.crt: added new.example.com")
	var want []string
	for _, node := range []string{"m0", "m1", "m2"} {
		want = append(want, "leaves/nodes/"+node+"/apiserver.crt", "leaves/nodes/"+node+"/apiserver.key")
	}
	if diff := cmp.Diff(want, changed(before, p.files("out/secrets"))); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedLeavesAreIssuedAgain(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	const leaves = "out/secrets/leaves/nodes/m0/"
	p.check(os.Remove(p.path(leaves + "scheduler.key")))
	p.write(leaves+"kubelet.crt", "junk")
	p.write(leaves+"etcd-peer.key", p.read(leaves+"etcd-server.key"))
	wantIn(t, p.render(0), "scheduler.crt: its key was missing", "kubelet.crt: it was damaged", "etcd-peer.crt: its key did not match")
}

func TestEveryLostOrDamagedRootIsAnError(t *testing.T) {
	p, other := newProject(t, single), newProject(t, single)
	p.render(0)
	other.render(0)
	p.write("cluster.yaml", several) // so that a render would have much to write
	roots := p.files("out/secrets/roots/current")
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		path, text := "out/secrets/roots/current/"+name, roots[name]
		for how, spoil := range map[string]func(){
			"lost":      func() { p.check(os.Remove(p.path(path))) },
			"cut short": func() { p.write(path, text[:len(text)/2]) },
			"swapped":   func() { p.write(path, other.read(path)) },
		} {
			spoil()
			before := p.files("out")
			wantIn(t, p.render(2), strings.Split(name, ".")[0])
			if names := changed(before, p.files("out")); names != nil {
				t.Errorf("%s %s: changed %v", name, how, names)
			}
			p.write(path, text)
		}
	}
	p.check(os.Remove(p.path("out/secrets/roots/current/ca.key")))
	wantIn(t, p.render(2, "--new-secrets"), "ca.key: error: it is missing")
}

func TestNoNewIdentityUnasked(t *testing.T) {
	p := newProject(t, single)
	wantIn(t, p.render(2, "--secrets", p.path("vault")), "there are no secrets here", "--new-secrets")
	if p.exists("vault") {
		t.Error("the refusal created the secrets directory")
	}
	p.write("vault/secrets.tar.age", "still encrypted")
	wantIn(t, p.render(2, "--secrets", p.path("vault")), "no roots/")

	p.render(0, "--secrets", p.path("vault"), "--new-secrets")
	wantIn(t, p.read("vault/.gitignore"), "*.key")
	wantIn(t, p.render(2, "--secrets", p.path("vault/roots"), "--new-secrets"), "this is not a secrets directory, but vault is")
	first := p.files("out")
	wantIn(t, p.render(2), "the secrets that out was rendered with are not here")
	p.render(0, "--secrets", p.path("vault"), "--new-secrets")
	if names := changed(first, p.files("out")); names != nil {
		t.Errorf("--new-secrets replaced secrets that exist: %v", names)
	}
	p.render(0, "--new-secrets")
	wantIn(t, p.render(2, "--secrets", p.path("vault")), "was rendered with other secrets")
}

func TestNewerFormatIsRefused(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("out/secrets/roots/format", "3\n")
	wantIn(t, p.render(2), "reads the formats 1 and 2 only")
}

func TestSameSecretsGiveSameBytesAnywhere(t *testing.T) {
	p, elsewhere := newProject(t, several), newProject(t, several)
	p.render(0, "--secrets", p.path("vault"), "--new-secrets")
	for name, text := range p.files("vault") {
		elsewhere.write("vault/"+name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	elsewhere.render(0, "--secrets", elsewhere.path("vault"))
	if names := changed(p.files("out"), elsewhere.files("out")); names != nil {
		t.Errorf("differ: %v", names)
	}
}

func TestAMastersCopyOfTheRootsIsASecretsFolder(t *testing.T) {
	p, restored := newProject(t, several), newProject(t, several)
	p.render(0)
	for path, text := range p.machine("m2") {
		if name, ok := strings.CutPrefix(path, "/etc/render/secrets/"); ok {
			restored.write("vault/"+name, text)
		}
	}
	restored.render(0, "--secrets", restored.path("vault"))
	if names := changed(p.files("out/manifests"), restored.files("out/manifests")); names != nil {
		t.Errorf("differ: %v", names)
	}
}

func TestWhoHoldsWhat(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	token := regexp.MustCompile(`token: "([a-z0-9]{6}\.[a-z0-9]{16})"`)
	tokens := map[string]string{}
	for _, name := range []string{"w0", "workers", "batch"} {
		for path, text := range p.machine(name) {
			if strings.Contains(text, " KEY-----") {
				t.Errorf("%s holds a key in %s", name, path)
			}
			if match := token.FindStringSubmatch(text); match != nil {
				tokens[name] = match[1]
			}
		}
	}
	if len(tokens) != 3 || tokens["w0"] != tokens["workers"] || tokens["batch"][7:] == tokens["workers"][7:] {
		t.Errorf("want one token for each pool, got %v", tokens)
	}

	master := p.machine("m0")
	for path, text := range master {
		for name, key := range p.files("out/secrets/leaves/nodes/m1") {
			if text == key {
				t.Errorf("m0 holds m1's %s in %s", name, path)
			}
		}
		if strings.HasSuffix(path, "ca.key") && !strings.Contains(path, "/kube-controller-manager/") && !strings.HasPrefix(path, "/etc/render/secrets/") {
			t.Errorf("%s has no use for a CA's key", path)
		}
	}
	for name, text := range p.files("out/manifests") {
		if holdsSecret(name, text) && !strings.Contains(name, "bootstrap-token") {
			t.Errorf("manifests/%s holds a secret", name)
		}
	}
}

func TestReviewHoldsNoSecret(t *testing.T) {
	p := newProject(t, several+"addons: [app]\n")
	p.write("app/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: app}\nstringData: {password: hunter2}\n")
	p.render(0, "--review")
	files := p.files("out")
	secret := regexp.MustCompile(`hunter2|aHVudGVyMg|-----BEGIN|[a-z0-9]{6}\.[a-z0-9]{16}"`)
	for name, text := range files {
		if secret.MatchString(text) || strings.HasPrefix(name, "secrets/") || name == ".gitignore" {
			t.Errorf("%s does not belong in a review output", name)
		}
	}
	wantIn(t, files["addons/app_secret_db.yaml"], "password: <secret>")
	wantIn(t, files["machines/m1/files/etc/kubernetes/pki/kube-apiserver/apiserver.crt"], "<serves api.example.com>", "<serves 192.0.2.11>")
}
