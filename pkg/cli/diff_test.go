package cli_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
)

func (p project) diff(wantStatus int, more ...string) string {
	p.t.Helper()
	args := []string{"diff", "--config", p.path("cluster.yaml"), "--out", p.path("out")}
	out, messages := p.run(wantStatus, "", append(args, more...)...)
	return out + messages
}

func bothKinds(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Run("real", func(t *testing.T) { test(t) })
	t.Run("review", func(t *testing.T) { test(t, "--review") })
}

func TestOneLineGivesAShortDiff(t *testing.T) {
	var workers string
	for i := range 40 {
		workers += fmt.Sprintf("{name: w%d, address: 192.0.2.%d}, ", i, 20+i)
	}
	base := strings.Replace(several, "{name: w0, address: 192.0.2.20}", workers, 1)
	bothKinds(t, func(t *testing.T, flags ...string) {
		p := newProject(t, base)
		if p.diff(1, flags...); p.exists("out") {
			t.Fatal("a diff made the directory")
		}
		p.render(0, flags...)
		before := p.files("out")
		if same := p.diff(0, flags...); same != "" {
			t.Errorf("with no change it prints:\n%s", same)
		}
		edit := func(old, with string) string { return strings.Replace(base, old, with, 1) }
		for config, want := range map[string][]string{
			base + "  scheduler: {extraArgs: [--v=2]}": {
				"restart: DaemonSet kube-system/kube-scheduler\n", "install`: none", "- --v=2",
				"bootstrap-kube-scheduler.yaml on m0, m1, m2",
			},
			base + "machineDefaults: {kubelet: {maxPods: 50}}": {
				"restart: none", "install`: m0, m1, m2, w0, w1, w10, ", "w9, unnamed machines of batch, ",
				"+maxPods: 50",
			},
			base + "machineDefaults: {labels: {a: b}}":                      {"--node-labels=a=b"},
			base + "machineDefaults: {files: {path: /etc/a, contents: hi}}": {"+hi\n", "--- /dev/null"},
			edit("api: {", "api: {extraSANs: a.test, "): {
				"serves a.test", "reissue certificates: m0, m1, m2", "install`: none",
			},
			edit("{name: w7,", "{name: new, address: 192.0.2.99}, {name: w7,"): {
				"Machines to create: new\n", "+  --hostname-override=new", "install`: none",
			},
			edit("{name: w7, address: 192.0.2.27},", ""): {"Machines to retire: w7\n", "--- a/machines/w7/\n"},
			base + "network: {kubeProxy: nftables}": {
				"restart: DaemonSet kube-system/kube-proxy\n", "+    mode: nftables",
			},
		} {
			p.write("cluster.yaml", config)
			diff := p.diff(1, flags...)
			wantIn(t, diff, want...)
			if strings.Count(diff, "\n") > 90 || strings.Count(diff, want[len(want)-1]) > 1 {
				t.Errorf("too long, or it repeats itself:\n%s", diff)
			}
		}
		p.write("cluster.yaml", base+"network: {kubeProxy: nftables}")
		wantIn(t, p.diff(1, append(flags, "--format", "markdown")...),
			"- **Pools that roll:** none\n", "```diff\n--- a/")
		if got := changed(before, p.files("out")); len(got) > 0 {
			t.Errorf("a diff wrote %v", got)
		}
	})
}

func TestDiffSaysWhichPoolsRoll(t *testing.T) {
	bothKinds(t, func(t *testing.T, flags ...string) {
		p := newProject(t, onAWS+"pools: [{name: a}, {name: b}, {name: c}]")
		p.render(0, flags...)
		p.write("cluster.yaml", onAWS+
			"pools: [{name: a, kubelet: {maxPods: 9}}, {name: b, replicas: 2}, {name: c, tokenGeneration: 1}]")
		wantIn(t, p.diff(1, flags...), "Pools that roll: a\n", "change size: b\n", "install`: none",
			"Objects that the output drops: Secret kube-system/bootstrap-token-")
	})
}

func TestNoSecretShowsAnywhere(t *testing.T) {
	const config = several + `  apiServer: {audit: {enabled: true, policy: {secretFile: policy.yaml}}}
machineDefaults:
  files:
    - {path: /etc/open, mode: "0644", contents: %s}
    - {path: /etc/own.pem, contents: {file: own.pem}}
    - {path: /etc/containerd/config.toml, mode: "0644"}
proxy: {https: "http://ops:%[2]s-proxy@proxy.test:3128"}
images: {credentials: [{registry: r.test, username: a, password: %[2]s-registry}]}
delivery: {url: "https://config.test"}
addons: [addon.yaml]
overlays: [generated]
pki: {ca: {cert: {file: ca.crt}, key: {secretFile: ca.key}}, certLifetime: %dh, keyAlgorithm: %s}
`
	p, ca := newProject(t, ""), newAuthority("own", newECDSA(), nil, nil)
	p.write("ca.crt", ca.certPEM())
	p.write("ca.key", ca.keyPEM())
	secrets, shown := map[string]bool{}, ""
	for round, word := range []string{"hunter2", "swordfish", "correcthorse"} {
		open := "{secretFile: open.txt}"
		if round == 2 { // only the earlier output knows that this was a secret
			open = "public"
		}
		algorithm := []string{"ecdsa-p256", "rsa-2048"}[round%2]
		p.write("cluster.yaml", fmt.Sprintf(config, open, word, 100+round, algorithm))
		p.write("open.txt", word+"-file\n")
		p.write("own.pem", newAuthority("own", newECDSA(), nil, nil).keyPEM())
		p.write("policy.yaml",
			"{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None, users: ["+word+"-policy]}]}\r\n")
		p.write("addon.yaml", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: a}, "+
			"stringData: {same: fixed-value, a: %s-addon}}", word))
		p.write("generated/kustomization.yaml", fmt.Sprintf(
			"{kind: Component, secretGenerator: [{name: b, namespace: a, literals: [b=%s-generated]}]}", word))
		for _, suffix := range []string{"-file", "-policy", "-addon", "-generated", "-proxy", "-registry"} {
			secrets[word+suffix] = true
		}
		if round == 1 { // as a copy may lose them
			p.walk("out", func(name string, info os.FileInfo) {
				p.check(os.Chmod(p.path("out/"+name), info.Mode()|0o044))
			})
		}
		review := []string{"--config", p.path("cluster.yaml"), "--out", p.path("review"), "--review"}
		reviewDiff, _ := p.run(1, "", append([]string{"diff"}, review...)...)
		_, log := p.run(0, "", review...)
		diff := p.diff(1)
		if round == 1 {
			wantIn(t, diff, "+  a: <secret, changed>\n   same: <secret>")
		}
		shown += reviewDiff + log + fmt.Sprint(p.files("review"))
		shown += diff + p.diff(1, "--format", "markdown") + p.render(0)
		certs, _ := p.run(0, "", "certs", "--assets", p.path("out"), "--format", "json")
		shown += certs

		actual := fmt.Sprint(p.files("out"), p.machine("m0"), p.machine("w0"))
		for _, pattern := range []string{
			`BEGIN [A-Z ]*(?:PRIVATE|SECRET) KEY-----\n(?:Check.*\n\n)?(?:.*\n)?([\w+/]{30})`,
			`token: "(\S+)"`, `token-secret: (\w+)`, `Bearer (\w+)`, `secret: "(\S+)"`,
		} {
			found := regexp.MustCompile(pattern).FindAllStringSubmatch(actual, -1)
			for _, match := range found {
				secrets[match[1]] = true
			}
			if len(found) == 0 {
				t.Fatalf("a real output has nothing like %s", pattern)
			}
		}
		secrets[strings.TrimSpace(p.read("out/delivery/token.key"))] = true
		secrets["fixed-value"] = true
	}
	for range 2 { // whatever is in base64 there, and whatever is in that
		for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{16,}`).FindAllString(shown, -1) {
			decoded, _ := base64.RawStdEncoding.DecodeString(run[:len(run)/4*4])
			shown += "\n" + string(decoded)
		}
	}
	for secret := range secrets {
		for _, form := range []string{
			secret[:len(secret)-2],
			hex.EncodeToString([]byte(secret)),
			url.QueryEscape(secret),
			fmt.Sprintf("%.6x", sha256.Sum256([]byte(secret+"\n"))),
		} {
			if i := strings.Index(shown, form); i >= 0 {
				t.Errorf("%s shows:\n%s", secret, shown[max(i-300, 0):i+len(form)])
			}
		}
	}
}

func TestBreakingChangesNeedAPermit(t *testing.T) {
	const twoMore = "    - {name: m3, address: 192.0.2.13, join: true}\n" +
		"    - {name: m4, address: 192.0.2.14, join: true}"
	edit := func(old, with string) string { return strings.Replace(several, old, with, 1) }
	bothKinds(t, func(t *testing.T, flags ...string) {
		for config, permit := range map[string]string{
			edit("name: demo", "name: other"):                                      "cluster-name",
			several + "network: {serviceCIDR: 10.9.0.0/16}":                        "service-range",
			several + "network: {clusterDomain: a.test}":                           "cluster-domain",
			edit("1.34", "1.36"):                                                   "skip-minor",
			edit("1.34", "1.33"):                                                   "downgrade",
			edit("192.0.2.12", "192.0.2.13"):                                       "etcd-members",
			edit("    - {name: m2", "allow: [even-etcd]\n#"):                       "etcd-members",
			several + "etcd: {nodes: [{name: e, address: 192.0.2.5}]}":             "etcd-members",
			several + twoMore:                                                      "etcd-members",
			several + "etcd: {disk: /dev/sdb}":                                     "etcd-disk",
			edit("1.34", "1.35"):                                                   "",
			edit("1.34", "1.34.1"):                                                 "",
			edit("m2, address: 192.0.2.12", "m3, address: 192.0.2.13, join: true"): "",
		} {
			p := newProject(t, several)
			p.render(0, flags...)
			before := p.files("out")
			p.write("cluster.yaml", config)
			if permit != "" {
				wantIn(t, p.diff(2, flags...), "--allow "+permit)
				wantIn(t, p.render(2, append(flags, "--allow", "pod-range")...), "cluster.yaml:", "--allow "+permit)
				if got := changed(before, p.files("out")); len(got) > 0 {
					t.Errorf("a refused render wrote %v", got)
				}
				wantIn(t, p.diff(1, append(flags, "--allow", "all")...), "Dangerous, and needs `--allow "+permit)
				p.render(0, append(flags, "--allow", permit)...)
			}
			p.render(0, flags...)
		}
	})
}

func TestCerts(t *testing.T) {
	p := newProject(t, several+"pki: {certLifetime: 240h}")
	p.render(0)
	certs := func(status int, more ...string) string {
		out, _ := p.run(status, "", append([]string{"certs", "--assets", p.path("out")}, more...)...)
		return out
	}
	wantIn(t, certs(0, "--check", "9d"), "m2/etcd-peer.crt", "auth/kubeconfig", "  9d ")
	var list []struct {
		Name  string
		Names []string
		CA    bool
	}
	p.check(json.Unmarshal([]byte(certs(1, "--check", "241h", "--format", "json")), &list))
	if len(list) != 4+1+3*10 || !list[len(list)-1].CA || !strings.Contains(fmt.Sprint(list), "api.example.com") {
		t.Errorf("got %v", list)
	}
}
