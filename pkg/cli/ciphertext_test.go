package cli_test

import (
	"os"
	"strings"
	"testing"
)

const sopsValue = "ENC[AES256_GCM,data:Tr7o,iv:1=,tag:k=,type:str]"

// ciphertexts are by the tool that writes them.
var ciphertexts = map[string]string{
	"SOPS":          `{"data": "` + sopsValue + `", "sops": {"mac": "` + sopsValue + `"}}`,
	"age":           "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n",
	"git-crypt":     "\x00GITCRYPT\x00\xfe\x01",
	"Ansible Vault": "$ANSIBLE_VAULT;1.1;AES256\n3962\n",
}

func TestEncryptedFilesAmongTheSecretsAndTheOutputAreKept(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("out/secrets/leaves/nodes/retired/kubelet.key", "stale")
	for _, name := range []string{
		"secrets/roots/format", "secrets/roots/current/ca.key", "secrets/history.json", "secrets/leaves/admin.crt",
		"secrets/leaves/nodes/m0/kubelet.key", "secrets/leaves/nodes/retired/kubelet.key",
		"auth/kubeconfig", ".render-journal",
	} {
		name = "out/" + name
		plain := p.read(name)
		for tool, text := range ciphertexts {
			p.write(name, text)
			p.refuses(name+": error: this file is encrypted by "+tool, "--new-secrets")
		}
		p.write(name, plain)
	}
}

func TestEncryptedCopiesBesideTheKeysAreLeftAlone(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	for _, name := range []string{"roots/current/ca.key.age", "roots/current/ca.key.sops.json", "leaves/admin.key.enc", "all.age"} {
		p.write("out/secrets/"+name, ciphertexts["age"])
	}
	before := p.files("out")
	p.render(0)
	if names := changed(before, p.files("out")); names != nil {
		t.Errorf("changed %v", names)
	}
	p.check(os.Rename(p.path("out/secrets"), p.path("a directory.age")))
	wantIn(t, p.render(0, "--secrets", p.path("a directory.age")), "out is up to date")
}

func TestEncryptedInputsAreRefusedByName(t *testing.T) {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	for _, test := range []struct{ keys, kustomization, file string }{
		{"", "", "cluster.yaml"},
		{"extends: [base.yaml]", "", "base.yaml"},
		{"  files: [{path: /etc/a, contents: {file: a}}]", "", "a"},
		{"  files: [{path: /etc/a, contents: {secretFile: a}}]", "", "a"},
		{"trustedCAs: [{file: a}]", "", "a"},
		{"addons: [a.yaml]", "", "a.yaml"},
		{"addons: [d]", "", "d/a.yaml"},
		{"network: {provider: none, manifests: d}", "", "d/a.json"},
		{"addons: [d]", "resources: [a.yaml]", "d/a.yaml"},
		{"addons: [d]", "secretGenerator: [{name: a, namespace: a, envs: [a.env]}]", "d/a.env"},
		{"overlays: [d]", component + "configMapGenerator: [{name: a, namespace: a, files: [a]}]", "d/a"},
		{"overlays: [d]", component + "patches: [{path: a.yaml}]", "d/a.yaml"},
		{"overlays: [d]", "", "d/kustomization.yaml"},
	} {
		p := newProject(t, single+test.keys+"\n")
		if test.kustomization != "" {
			p.write("d/kustomization.yaml", test.kustomization)
		}
		for tool, text := range ciphertexts {
			p.write(test.file, text)
			said := p.render(2)
			wantIn(t, said, test.file, "is encrypted by "+tool)
			if strings.Count(said, "error:") != 1 || p.exists("out") {
				t.Errorf("%v: want one error and no output, got:\n%s", test, said)
			}
		}
	}
}

func TestCiphertextThatIsMeantForTheCluster(t *testing.T) {
	const config = single + "  files: [{path: /etc/a, contents: {file: a.age}}]\naddons: [a.yaml]\n"
	p := newProject(t, config)
	p.write("a.age", ciphertexts["age"])
	p.refuses("allow: [encrypted-inputs]")
	p.write("a.yaml", "apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: a, namespace: default}\n"+
		"sops:\n  mac: "+sopsValue+"\n")
	p.write("cluster.yaml", config+"allow: [encrypted-inputs]\n")
	p.render(0)
	wantIn(t, p.machine("m0")["/etc/a"], ciphertexts["age"])
	wantIn(t, p.read("out/addons/default_sopssecret_a.yaml"), sopsValue)
	wantIn(t, p.render(0), "out is up to date")
}

func TestAnEncryptedOutputIsKeptWithoutItsChecksums(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("out/auth/kubeconfig", ciphertexts["age"])
	_, said := p.issueKubeconfig(2, "--user", "a")
	wantIn(t, said, "auth/kubeconfig: error: this file is encrypted by age")
	p.write("out/SHA256SUMS", ciphertexts["age"])
	_, said = p.issueKubeconfig(2, "--user", "a")
	wantIn(t, said, "SHA256SUMS: error: this file is encrypted by age")
	p.refuses("SHA256SUMS: error: this file is encrypted by age")
	p.check(os.Remove(p.path("out/SHA256SUMS")))
	p.refuses("auth/kubeconfig: error: this file is encrypted by age")
}
