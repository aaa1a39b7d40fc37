package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// teamDir is a name that no output has unless a path of the operator's has got into it.
const teamDir = "fleet-of-alice"

const firstOnAWS = "ip-10-0-1-10.ec2.internal"

// newTeam returns the project of one of two clusters on a base. The base names a file by each kind of path, and the
// cluster's own directory has another file at most of those paths.
func newTeam(t *testing.T) project {
	p := project{t, filepath.Join(t.TempDir(), teamDir, "prod")}
	p.write("../base/cluster.yaml", onAWS+`  files: [{path: /etc/motd, contents: {file: motd}}]
  merge: [{file: extra.ign}]
images: {credentials: [{registry: r.example.com, username: a, password: {secretFile: password}}]}
network: {provider: none, manifests: cni}
overlays: [dns]
addons: [one.yaml, {path: app, namespace: shop}]
pools: [{name: a, overlays: drain}]
`)
	p.write("cluster.yaml", `extends: ../base/cluster.yaml
name: prod
machineDefaults:
  files: [{path: /etc/motd, mode: "0600"}, {path: /etc/issue, contents: {file: motd}}]
pools: [{name: a, replicas: 3}, {name: b, overlays: drain}]
`)
	p.write("../staging/cluster.yaml", "extends: ../base/cluster.yaml\nname: staging\n")
	for i, dir := range []string{"../base/", ""} {
		whose := []string{"of-base", "of-prod"}[i]
		p.write(dir+"motd", "motd-"+whose)
		p.write(dir+"password", "hunter2-"+whose)
		p.write(dir+"extra.ign",
			`{"ignition": {"version": "3.4.0"}, "systemd": {"units": [{"name": "`+whose+`.timer", "mask": true}]}}`)
		p.write(dir+"cni/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: cni-"+whose+"}}")
		p.write(dir+"one.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: one-"+whose+"}}")
		p.write(dir+"app/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app-"+whose+"}}")
		p.write(dir+"dns/kustomization.yaml", patchOf("Deployment", "/spec/minReadySeconds", fmt.Sprint(70+i)))
		p.write(dir+"drain/kustomization.yaml",
			patchOf("MachineDeployment", "/spec/template/spec/minReadySeconds", fmt.Sprint(80+i)))
	}
	return p
}

func (p project) replace(name, old, with string) {
	p.write(name, strings.Replace(p.read(name), old, with, 1))
}

// withSharedKustomization gives the base an add-on that reaches another directory of the base's.
func (p project) withSharedKustomization() {
	p.write("../base/web/common/kustomization.yaml", "resources: [a.yaml]")
	p.write("../base/web/common/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: web}}")
	p.write("../base/web/big/kustomization.yaml", "resources: [../common]")
	p.replace("../base/cluster.yaml", "[one.yaml,", "[web/big, one.yaml,")
}

// wantSameOutput renders a config with the secrets of out/, and compares the two outputs.
func (p project) wantSameOutput(config string) {
	p.t.Helper()
	other := project{p.t, p.t.TempDir()}
	other.run(0, "", "--config", config, "--out", other.path("out"), "--secrets", p.path("out/secrets"))
	want := p.files("out")
	for name := range p.files("out/secrets") {
		delete(want, "secrets/"+name)
	}
	if names := changed(want, other.files("out")); names != nil {
		p.t.Errorf("%s gives other files: %v", config, names)
	}
}

func TestEachPathStartsAtTheFileThatHoldsIt(t *testing.T) {
	p := newTeam(t)
	p.render(0, "--review")
	machine := p.files("out/machines/" + firstOnAWS)
	wantIn(t, machine["files/etc/motd"], "motd-of-base")
	wantIn(t, machine["files/etc/issue"], "motd-of-prod")
	wantIn(t, machine["index.txt"], "0600 /etc/motd", "of-base.timer")
	wantIn(t, fmt.Sprint(p.files("out/manifests")), "cni-of-base", "minReadySeconds: 70")
	wantIn(t, fmt.Sprint(p.files("out/addons")), "one-of-base", "app-of-base")
	wantIn(t, p.read("out/pools/render-pools_machinedeployment_prod-a-us-east-1a.yaml"), "minReadySeconds: 80")
	wantIn(t, p.read("out/pools/render-pools_machinedeployment_prod-b-us-east-1a.yaml"), "minReadySeconds: 81")

	p.check(os.RemoveAll(p.path("../base/app")))
	t.Chdir(p.dir)
	_, messages := p.run(2, "", "validate", "--config", "cluster.yaml")
	wantIn(t, messages, "../base/cluster.yaml:", "addons[1]: ../base/app does not exist",
		"| addons: [one.yaml, {path: app")
	p.check(os.Remove(p.path("../base/password")))
	_, messages = p.run(2, "", "validate", "--config", "cluster.yaml")
	wantIn(t, messages, "../base/cluster.yaml:", "password: there is no file ../base/password")
}

func TestTheFirstControlPlaneNodeNeedsNoBase(t *testing.T) {
	p := newTeam(t)
	p.withSharedKustomization()
	p.write("../absolute.yaml", "machineDefaults: {files: {path: /etc/a, contents: {file: "+p.path("motd")+"}}}")
	p.replace("cluster.yaml", "../base/cluster.yaml", "[../base/cluster.yaml, "+p.path("../absolute.yaml")+"]")
	p.render(0)

	node := project{t, t.TempDir()}
	carried := p.machine(firstOnAWS)
	for path, text := range carried {
		if name, ok := strings.CutPrefix(path, "/etc/render/"); ok {
			node.write(name, text)
		}
	}
	everything := fmt.Sprint(p.files("out"), carried)
	wantIn(t, everything, "hunter2-of-base")
	for _, trace := range []string{teamDir, "../base", "extends", "absolute.yaml"} {
		if strings.Contains(everything, trace) {
			t.Errorf("the output has %q", trace)
		}
	}

	// Another clone, in another place, named by a relative path.
	clone := filepath.Join(t.TempDir(), "clone")
	p.check(os.CopyFS(clone, os.DirFS(p.path(".."))))
	t.Chdir(clone)
	p.wantSameOutput("prod/cluster.yaml")

	p.check(os.RemoveAll(p.path("../base")))
	p.wantSameOutput(node.path("cluster.yaml"))
}

func TestAKustomizationReachesTheDirectoryOfAnyBase(t *testing.T) {
	p := newTeam(t)
	p.withSharedKustomization()
	p.write("cluster.yaml", p.read("cluster.yaml")+"addons: [../base/web/big]")
	p.render(0, "--review")
	wantIn(t, fmt.Sprint(p.files("out/addons")), "name: web")

	p.write("../base/web/big/kustomization.yaml", "resources: [../../../staging]")
	wantIn(t, p.render(2, "--review"), "../../../staging leaves the directory of the config")

	p.write("../all.yaml", "{}")
	p.write("../staging/kustomization.yaml", "resources: [../base/web/common]")
	p.replace("cluster.yaml", "../base/cluster.yaml", "[../all.yaml, ../base/cluster.yaml]")
	p.render(0, "--review")
	wantIn(t, fmt.Sprint(p.files("out/addons")), "name: web")
}

func TestWhatConfigPrintsRendersTheSame(t *testing.T) {
	p := newTeam(t)
	p.render(0)
	p.check(os.Rename(p.path("../base/password"), p.path("elsewhere"))) // it opens no secretFile
	flat, _ := p.run(0, "", "config", "--config", p.path("cluster.yaml"))
	p.check(os.Rename(p.path("elsewhere"), p.path("../base/password")))
	wantIn(t, flat, "name: prod\n", "secretFile: ../base/password\n", "file: motd\n", "  - ../base/dns\n")
	p.check(schemaCheck(t)(flat))
	p.write("flat.yaml", flat)
	p.wantSameOutput(p.path("flat.yaml"))

	if again, _ := p.run(0, "", "config", "--config", p.path("flat.yaml")); again != flat {
		t.Errorf("printed again:\n%s", cmp.Diff(flat, again))
	}
	t.Chdir(p.dir)
	if piped, _ := p.run(0, p.read("cluster.yaml"), "config", "--config", "-"); piped != flat {
		t.Errorf("from standard input:\n%s", cmp.Diff(flat, piped))
	}
}

func TestConfigPrintsNoSecret(t *testing.T) {
	ca := newAuthority("own", newECDSA(), nil, nil)
	p := newProject(t, "extends: base.yaml\nproxy: {http: 'http://proxy.test:3128'} # hunter2\n")
	p.write("ca.crt", ca.certPEM())
	p.write("base.yaml", single+`  merge:
    - '{"ignition": {"version": "3.4.0"}, "passwd": {"users": [{"name": "a", "passwordHash": "hunter2"}]}}'
    - '{"ignition": {"version": "3.4.0"}, "passwd": {"users": [{"name": "harmless"}]}}'
pools: [{name: a, os: ubuntu, merge: "#cloud-config\npassword: hunter2\n"}]
proxy: {https: "http://a:hunter2@proxy.test:3128"}
images:
  credentials:
    - &first {registry: a.test, username: a, password: hunter2}
    - {<<: *first, registry: b.test}
pki: {ca: {cert: {file: ca.crt}, key: &key `+fmt.Sprintf("%q", ca.keyPEM())+`}}
etcd: {external: {endpoints: "https://etcd.test:2379", ca: {file: ca.crt}, cert: {file: ca.crt}, key: *key}}
`)
	flat, messages := p.run(0, "", "config", "--config", p.path("cluster.yaml"))
	for _, secret := range []string{"hunter2", strings.Split(ca.keyPEM(), "\n")[1]} {
		if strings.Contains(flat+messages, secret) {
			t.Errorf("%s shows:\n%s%s", secret, flat, messages)
		}
	}
	wantIn(t, flat, "harmless", "http://proxy.test:3128")
	wantIn(t, messages, "base.yaml:12:16: warning: proxy.https: this secret is not printed")
	if n := strings.Count(messages, "is not printed"); n != 7 {
		t.Errorf("%d secrets are left out, want 7:\n%s", n, messages)
	}
	if out, _ := p.run(2, "", "config", "--strict", "--config", p.path("cluster.yaml")); out != "" {
		t.Errorf("with --strict it printed:\n%s", out)
	}
	p.write("cluster.yaml", flat)
	wantIn(t, p.render(2), "there is no file <hidden>")
}

func TestADiffSeesOnlyWhatTheFilesMakeTogether(t *testing.T) {
	p := newProject(t, several+"network: {mtu: 1400}")
	p.render(0)
	p.write("base.yaml", several+"network: {mtu: 1300}")
	p.write("cluster.yaml", "extends: base.yaml\nnetwork: {mtu: 1400}")
	p.diff(0)
	p.write("base.yaml", several+"network: {mtu: 1200}\nmachineDefaults: {kubelet: {maxPods: 60}}")
	wantIn(t, p.diff(1), "+maxPods: 60")
}

func TestTwoClustersOnOneBaseCanBeCompared(t *testing.T) {
	p := newTeam(t)
	p.render(0, "--review")
	out, _ := p.run(1, "", "diff", "--config", p.path("../staging/cluster.yaml"), "--out", p.path("out"),
		"--review", "--allow", "all")
	wantIn(t, out, "-    name: prod", "+    name: staging")
}

func TestARenderNeverOverwritesABase(t *testing.T) {
	p := newProject(t, "extends: out/manifests/base.yaml")
	p.write("out/manifests/base.yaml", single)
	wantIn(t, p.render(2), "out/manifests/base.yaml: error: this lies in out/manifests, which a render fills")
}

func TestEachCommandRefusesACycleAMissingBaseAndASecondConfig(t *testing.T) {
	p := newProject(t, single)
	t.Chdir(p.dir)
	p.write("a.yaml", "extends: b.yaml")
	p.write("b.yaml", "extends: a.yaml")
	p.write("c.yaml", "extends: none.yaml")
	for _, command := range []string{"--out out", "diff --out out", "validate", "images", "config"} {
		for flags, want := range map[string]string{
			"--config a.yaml":                       "in a cycle: b.yaml -> a.yaml -> b.yaml",
			"--config c.yaml":                       "c.yaml:1:10: error: extends[0]: there is no file none.yaml",
			"--config -":                            "<stdin>:1:10: error: extends[0]: there is no file piped.yaml",
			"--config c.yaml --config cluster.yaml": "--config is given more than once",
		} {
			out, messages := p.run(2, "extends: piped.yaml", strings.Fields(command+" "+flags)...)
			wantIn(t, messages, want)
			if out != "" || p.exists("out") {
				t.Errorf("%s %s printed %q or created the output directory", command, flags, out)
			}
		}
	}
	offered, _ := p.run(0, "", "__complete", "diff", "--config", "cluster.yaml", "--format", "")
	wantIn(t, offered, "markdown")
}

func TestOfAnyOtherRepeatedPathTheLastCountsWithAWarning(t *testing.T) {
	p := newProject(t, single)
	wantIn(t, p.render(0, "--review", "--out", p.path("other")),
		"warning: --out is given more than once; only the last counts, which is other\n")
	if p.exists("out") || !p.exists("other/SHA256SUMS") {
		t.Error("the output is not in the last directory")
	}
	if messages := p.render(0, "--review", "--out", p.path("out")); strings.Contains(messages, "warning") {
		t.Errorf("the same path twice drops nothing:\n%s", messages)
	}
}

func TestTheSchemaLetsABaseGiveWhatIsRequired(t *testing.T) {
	check := schemaCheck(t)
	partial := []string{
		"platform: {aws: {tags: {a: b}}}",
		"pools: [{name: a, autoscale: {min: 1}}]",
		"pki: {ca: {key: {secretFile: a}}}",
		"downloads: {renderer: {amd64: {url: 'https://a.test/a'}}}",
		"platform: {aws: {region: null}}",
	}
	for _, keys := range partial {
		if check(single+keys) == nil {
			t.Errorf("without extends, the schema accepts %s", keys)
		}
	}
	takenBack := []string{
		"network: {mtu: null, provider: null}", "proxy: {https: null}", "profile: null", "platform: null",
		"pki: {ca: {cert: null}}", "machineDefaults: {kubelet: {maxPods: null}, files: {path: /a, mode: null}}",
	}
	for _, keys := range slices.Concat(partial, takenBack) {
		if err := errors.Join(check("extends: a.yaml\n"+keys), check("extends: []\n"+keys)); err != nil {
			t.Errorf("%s: %v", keys, err)
		}
	}
	neverValid := []string{
		"pools: [{os: ubuntu}]", "pools: [{name: null}]", "addons: [{namespace: a}]", "network: {mut: 1}", "kind: Pod",
	}
	for _, keys := range neverValid {
		if check("extends: a.yaml\n"+keys) == nil {
			t.Errorf("the schema accepts %s", keys)
		}
	}
}
