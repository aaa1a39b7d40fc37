package cli_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/renderer/renderer/pkg/internal/model/pki"
)

func (p project) rotate(wantStatus int, args ...string) string {
	p.t.Helper()
	printed, messages := p.run(wantStatus, "", append([]string{"rotate", "--secrets", p.path("out/secrets")}, args...)...)
	return printed + messages
}

// versions returns the directories of a root's versions.
func (p project) versions(root string) []string {
	var dirs []string
	for name := range p.files("out/secrets/roots") {
		if dir := path.Dir(name); regexp.MustCompile(`^` + root + `-[0-9a-f]{16}$`).MatchString(dir) {
			dirs = append(dirs, dir)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

func TestTheFormatIsRaisedOnlyByARotation(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	before := p.files("out/secrets")
	wantIn(t, p.rotate(0), "ca  ", "none")
	wantIn(t, p.rotate(2, "ca", "--back"), "there is none to take back")
	wantIn(t, p.rotate(2, "ca", "certs"), `"certs" is no root; expected any of ca, etcd-ca`)
	wantIn(t, p.rotate(2, "--back"), "name the roots")
	wantIn(t, p.rotate(2, "ca", "--resume", "0123456789abcdef"), "no root that is being added has such a version")
	if names := changed(before, p.files("out/secrets")); names != nil || before["roots/format"] != "1\n" {
		t.Fatalf("changed: %v", names)
	}
	p.rotate(0, "ca", "ca")
	wantIn(t, p.read("out/secrets/roots/format"), "2\n")
	wantIn(t, strings.Join(strings.Fields(p.rotate(0)), " "), "ca add etcd-ca none")

	// One root that cannot go back keeps all from it.
	wantIn(t, p.rotate(2, "all", "--back"), "no rotation of etcd-ca has begun")
	wantIn(t, p.rotate(0), "add")
}

func TestRotatingNeverMakesACluster(t *testing.T) {
	p := newProject(t, single)
	wantIn(t, p.rotate(2, "all"), "there are no secrets here")
	if p.exists("out") {
		t.Error("it has made a directory")
	}
}

func TestTheFirstNodeRendersEachPhaseFromItsOwnRoots(t *testing.T) {
	p := newProject(t, several+"delivery: {url: \"https://boot.example.com\"}\n")
	p.render(0)
	for _, args := range [][]string{{"all"}, {"all"}, {"ca", "encryption"}, {"ca", "encryption"}, {"tokens", "--back"}} {
		p.rotate(0, args...)
		p.render(0)
		node := newProject(t, "")
		for name, text := range p.machine("m0") {
			if name, isCopy := strings.CutPrefix(name, "/etc/render/"); isCopy {
				node.write(name, text)
			}
		}
		p.check(os.CopyFS(node.path("secrets/leaves"), os.DirFS(p.path("out/secrets/leaves"))))
		node.render(0, "--secrets", node.path("secrets"))
		if node.read("out/SHA256SUMS") != p.read("out/SHA256SUMS") {
			t.Fatalf("after %v: %v", args, changed(p.files("out"), node.files("out")))
		}
	}
}

func TestADroppedKeyReachesNoProgram(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	old := p.files("out/secrets/roots/current")
	for range 3 {
		p.rotate(0, "all")
	}
	p.render(0)
	files := p.machine("m1")
	for name, text := range old {
		isKept := false
		for _, contents := range files {
			isKept = isKept || strings.Contains(contents, text)
		}
		if isKept != (name == "encryption.key") || p.read("out/secrets/roots/current/"+name) == text {
			t.Errorf("the old %s is current, or on the node: %t", name, isKept)
		}
	}
	wantIn(t, files["/etc/render/restore/encryption.yaml"], "name: key-1\n")
	if strings.Contains(files["/etc/kubernetes/pki/kube-apiserver/encryption.yaml"], "name: key-1\n") {
		t.Error("the API server has the dropped key")
	}
}

func TestADroppedVersionMayBeDeletedAndNoOther(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.rotate(0, "ca", "encryption")
	for _, dir := range slices.Concat(p.versions("ca"), p.versions("encryption"), []string{"rotation.json"}) {
		name := p.path("out/secrets/roots/" + dir)
		p.check(os.Rename(name, p.path("aside")))
		wantIn(t, p.render(2), dir, "it is missing, and a new one would cut off the running cluster")
		p.rotate(2, "ca")
		p.check(os.Rename(p.path("aside"), name))
	}
	first := p.files("out/secrets/roots/current")
	p.rotate(0, "ca", "encryption")
	p.rotate(0, "ca", "encryption")
	for _, dir := range slices.Concat(p.versions("ca"), p.versions("encryption")) {
		for name, text := range p.files("out/secrets/roots/" + dir) {
			if first[name] == text {
				p.check(os.RemoveAll(p.path("out/secrets/roots/" + dir)))
			}
		}
	}
	p.render(0)
	if len(p.versions("ca")) != 1 || p.machine("m0")["/etc/render/restore/encryption.yaml"] != "" {
		t.Errorf("the versions are %v, or the node has a key that was deleted", p.versions("ca"))
	}
}

func TestADamagedListOfRotationsIsRefused(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.rotate(0, "ca")
	const name = "out/secrets/roots/rotation.json"
	text := p.read(name)
	for _, damaged := range []string{
		"", "null", text[:len(text)/2], "<<<<<<< HEAD\n" + text,
		strings.Replace(text, `"step": 1`, `"step": 4`, 1),
		strings.Replace(text, `"step": 1`, `"step": -1`, 1),
		strings.Replace(text, `"ca": {`, `"other": {`, 1),
	} {
		p.write(name, damaged)
		wantIn(t, p.render(2), "rotation.json: error: it is damaged")
	}
	p.write(name, strings.ReplaceAll(text, "\n", "\r\n"))
	p.render(0)
}

func TestAnAddThatWasTakenBackIsNotUsedUnasked(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.rotate(0, "tokens")
	added := p.read("out/secrets/roots/rotation.json")
	id := strings.Fields(regexp.MustCompile(`--resume \w+`).FindString(p.rotate(0, "tokens", "--back")))[1]
	p.rotate(0, "tokens")
	if strings.Contains(p.read("out/secrets/roots/rotation.json"), id) {
		t.Error("a version that may have been stolen meanwhile is added again")
	}
	p.rotate(0, "tokens", "--back")
	p.rotate(0, "tokens", "--resume", id)
	wantIn(t, p.read("out/secrets/roots/rotation.json"), added)
}

func TestTheDiffOfAPhaseNamesItAndShowsNoKey(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	for _, phase := range []string{"add", "switch", "drop"} {
		p.rotate(0, "all")
		diff, _ := p.run(1, "", "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"))
		wantIn(t, diff, "ca to "+phase, "Run: `render deploy`\n")
		if strings.Contains(diff, "Step 1") {
			t.Errorf("the diff of the %s has steps to take by hand", phase)
		}
		if steps := p.plan(1).steps(); steps != "deploy" {
			t.Errorf("as JSON, the %s has the steps %q", phase, steps)
		}
		p.render(0)
		for name, text := range p.files("out/secrets") {
			if lines := strings.Split(strings.TrimSpace(text), "\n"); path.Ext(name) == ".key" {
				if secret := lines[len(lines)-2]; len(secret) > 20 && strings.Contains(diff, secret) {
					t.Errorf("the diff of the %s shows %s", phase, name)
				}
			}
		}
	}
}

func TestManagedPoolsRollOnlyForTheirKubeletsCAs(t *testing.T) {
	p := project{t, t.TempDir()}
	p.check(os.CopyFS(p.dir, os.DirFS("../../examples/aws")))
	p.render(0)
	for root, want := range map[string][]bool{
		"ca":         {true, true, true},
		"kubelet-ca": {false, true, false},
		"tokens":     {false, false, false},
	} {
		for i, rolls := range want {
			p.rotate(0, root)
			diff, _ := p.run(1, "", "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"), "--format", "json")
			if strings.Contains(diff, `"rolls": true`) != rolls {
				t.Errorf("phase %d of %s: want the pools to roll: %t", i+1, root, rolls)
			}
			p.render(0)
		}
	}
}

func TestAKubeconfigIsOfTheCAThatSigns(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	for _, trusted := range []int{2, 2, 1} {
		p.rotate(0, "ca")
		p.render(0)
		text, _ := p.run(0, "", "kubeconfig", "--assets", p.path("out"), "--user", "ann", "--group", "staff")
		config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
		p.check(err)
		signer := pki.CertsIn([]byte(p.read("out/secrets/roots/current/ca.crt")))[0]
		p.check(pki.CertsIn(config.CertData)[0].CheckSignatureFrom(signer))
		if got := len(pki.CertsIn(config.CAData)); got != trusted {
			t.Errorf("it trusts %d CAs, want %d", got, trusted)
		}
	}
}

// The usual renewal of an intermediate keeps its subject and its issuer, as that of a leaf does.
func TestANodeGetsAnIntermediateOfTheSameName(t *testing.T) {
	p := newProject(t, single+"pki: {ca: {cert: {file: ca.crt}, key: {secretFile: ca.key}}}\n")
	root, err := pki.Issuer{Now: time.Now()}.NewCA(pki.KubernetesCA)
	p.check(err)
	writeIntermediate := func() {
		own, err := pki.Issuer{Now: time.Now()}.NewCA("intermediate")
		p.check(err)
		cert, err := pki.CrossSign(own.Cert, root)
		p.check(err)
		key, err := pki.EncodeKey(own.Key)
		p.check(err)
		p.write("ca.crt", string(pki.EncodeCerts(cert, root.Cert)))
		p.write("ca.key", string(key))
	}
	p.check(os.Mkdir(p.path("host"), 0o755))
	install := func() {
		p.render(0)
		p.run(0, "", "install", "--from", p.path("out/machines/m0.ign"), "--root", p.path("host"))
	}
	writeIntermediate()
	install()
	writeIntermediate()
	wantIn(t, p.render(2), "run `render rotate ca` with --config")
	for range 2 {
		p.rotate(0, "ca", "--config", p.path("cluster.yaml"))
		install()
	}
	wantIn(t, p.read("host/etc/kubernetes/pki/kube-controller-manager/ca.key"), p.read("ca.key"))
}

func TestRotateDecryptsTheConfigsValues(t *testing.T) {
	p := newProject(t, single+"  files: [{path: /etc/password, contents: {secretFile: password.age}}]\n")
	p.encrypt("password.age", "hunter2", p.newAgeKey("key"))
	p.render(0, "--identity", p.path("key"))
	wantIn(t, p.rotate(2, "ca", "--config", p.path("cluster.yaml")), "password.age", "--identity")
	wantIn(t, p.rotate(0, "ca", "--config", p.path("cluster.yaml"), "--identity", p.path("key")), "at the phase add")
}
