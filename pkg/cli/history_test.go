package cli_test

import (
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// renderAfresh renders a config with the secrets in vault/ into an empty directory, as a pipeline does.
func (p project) renderAfresh(wantStatus int, config string, flags ...string) string {
	p.t.Helper()
	p.check(os.RemoveAll(p.path("out")))
	p.write("cluster.yaml", config)
	if !p.exists("vault") {
		flags = append(flags, "--new-secrets")
	}
	return p.render(wantStatus, append(flags, "--secrets", p.path("vault"))...)
}

func wantNoWarning(t *testing.T, said string) {
	t.Helper()
	if strings.Contains(said, "warning") {
		t.Errorf("it warns:\n%s", said)
	}
}

func TestNoClusterTakesAnothersSecrets(t *testing.T) {
	renamed := strings.Replace(single, "demo", "staging", 1)
	elsewhere := strings.Replace(single, "2.10", "2.99", 1)
	for _, c := range []struct{ name, config, lost, want string }{
		{"another name", renamed, "", "those of the cluster demo"},
		{"another name, and no leaves", renamed, "leaves", "those of the cluster demo"},
		{"the same name", elsewhere, "", "API is not at 192.0.2.99"},
		{"secrets of 0.1.0", strings.Replace(elsewhere, "demo", "staging", 1), "history.json", "API is not at"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, "")
			p.renderAfresh(0, single)
			if c.lost != "" {
				p.check(os.RemoveAll(p.path("vault/" + c.lost)))
			}
			before := p.files("vault")
			wantIn(t, p.renderAfresh(2, c.config), c.want, "--allow cluster-name")
			wantIn(t, p.renderAfresh(2, c.config, "--new-secrets"), c.want)
			if names := changed(before, p.files("vault")); names != nil {
				t.Errorf("a refused render changed %v", names)
			}
			wantIn(t, p.renderAfresh(0, c.config, "--allow", "cluster-name"), "warning", c.want)
			wantNoWarning(t, p.renderAfresh(0, c.config))
		})
	}
}

func TestAClusterThatMovesKeepsItsSecrets(t *testing.T) {
	p := newProject(t, "")
	p.renderAfresh(0, single)
	wantNoWarning(t, p.renderAfresh(0, single+"api: {endpoint: new.test, extraSANs: [192.0.2.10]}"))

	const other = single + "api: {endpoint: other.test}" // or another cluster, at the same private address
	p.renderAfresh(2, other, "--strict")
	wantIn(t, p.renderAfresh(0, other), "warning", "API is not at other.test")
}

func TestSecretsWithoutAHistoryAreLeftAsTheyAre(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	p.check(os.Remove(p.path("out/secrets/history.json")))
	before := p.files("out/secrets")
	wantNoWarning(t, p.render(0))
	if names := changed(before, p.files("out/secrets")); names != nil {
		t.Errorf("changed %v", names)
	}
	p.write("cluster.yaml", strings.Replace(several, "  - name: batch\n", "", 1))
	p.render(0)
	p.write("cluster.yaml", several)
	wantIn(t, p.render(0), "the pool batch", "set it to 1")

	p.write("out/secrets/history.json", "<<<<<<< HEAD")
	wantIn(t, p.render(2), "history.json: error: this file is damaged")
}

func TestTheSecretsRememberWhatWasRevoked(t *testing.T) {
	const served = "delivery: {url: 'https://config.test'}\n"
	const moved = served + "pools: [{name: p, tokenGeneration: 1%s}, {name: q%s}]"
	const node = ", nodes: [{name: w0}]"
	for want, configs := range map[string][]string{
		"admin generation 2":   {"pki: {adminGeneration: 2}", "pki: {adminGeneration: 1}"},
		"so 1 makes a revoked": {"pools: [{name: p, tokenGeneration: 2}]", "pools: [{name: p, tokenGeneration: 1}]"},
		"set it to 1":          {"pools: [{name: p}]", "", "", "pools: [{name: p}]"},
		"set it to 4":          {"pools: [{name: p, tokenGeneration: 3}]", "", "pools: [{name: p}]"},
		"config of w0 again": {
			fmt.Sprintf(moved, node, ""), fmt.Sprintf(moved, "", ""), fmt.Sprintf(moved, "", node),
		},
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, "")
			for _, config := range configs[:len(configs)-1] {
				wantNoWarning(t, p.renderAfresh(0, single+config))
			}
			last := single + configs[len(configs)-1]
			wantIn(t, p.renderAfresh(2, last, "--strict"), want)
			for range 2 {
				wantIn(t, p.renderAfresh(0, last), "warning", want, "--allow revoked-credentials")
			}
			p.renderAfresh(0, last, "--allow", "revoked-credentials")
			wantNoWarning(t, p.renderAfresh(0, last))
		})
	}
}

func TestAWorkersPointerMustNotOpenAConfigWithRoots(t *testing.T) {
	const served = "delivery: {url: 'https://config.test'}\n"
	const worker = "pools: [{name: p, nodes: [{name: n1, address: 192.0.2.31}]}]\n"
	const member = "etcd: {nodes: [{name: e0, address: 192.0.2.30}%s]}\nallow: [even-etcd]\n"
	promoted := fmt.Sprintf(member, ", {name: n1, address: 192.0.2.31, join: true}") + "pools: [{name: p}]\n"
	for delivery, warns := range map[string]bool{served: true, "": false} {
		p := newProject(t, single+delivery+fmt.Sprintf(member, "")+worker)
		p.render(0)
		p.write("cluster.yaml", single+delivery+promoted)
		if messages := p.render(0); strings.Contains(messages, "n1 was a worker") != warns {
			t.Errorf("with %q, want a warning: %t:\n%s", delivery, warns, messages)
		}
	}
}

func TestACANearItsEndIsWarnedOf(t *testing.T) {
	const day = 24 * time.Hour
	for lifetime, notice := range map[string]time.Duration{"24h": 90 * day, "365d": 365 * day} {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t, single+"pki: {certLifetime: "+lifetime+"}")
			p.render(0)
			time.Sleep(3650*day - notice - day)
			wantNoWarning(t, p.render(0))
			time.Sleep(2 * day)
			for range 2 {
				wantIn(t, p.render(0), "current/ca.crt: warning", "etcd-ca.crt: warning", "expires on 2009-12-")
			}
			wantIn(t, p.diff(0), "expires on")
			p.render(2, "--strict")
		})
	}
}

func TestACertificateOfTheUsersNearItsEndIsWarnedOf(t *testing.T) {
	ending := newAuthority("ending", newECDSA(), nil, func(c *x509.Certificate) {
		c.NotAfter = time.Now().Add(48 * time.Hour)
	})
	p := newProject(t, single+`  apiServer: {oidc: {issuerURL: "https://id.test", clientID: a, ca: {file: ending.crt}}}
trustedCAs: [{file: ending.crt}, {file: bundle.crt}]
etcd:
  external:
    {endpoints: ["https://192.0.2.5:2379"], ca: {file: ending.crt}, cert: {file: ending.crt}, key: {file: ending.key}}
`)
	p.write("ending.crt", ending.certPEM())
	p.write("ending.key", ending.keyPEM())
	p.write("bundle.crt", ending.certPEM()+newAuthority("lasting", newECDSA(), nil, nil).certPEM())
	said := p.render(0)
	wantIn(t, said, "oidc.ca: ", "trustedCAs[0]: ", "external.ca: ", "external.cert: ")
	if count := strings.Count(said, "is valid only until"); count != 4 {
		t.Errorf("%d warnings:\n%s", count, said)
	}
}
