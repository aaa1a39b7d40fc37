package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
)

const (
	archiveSum = "a123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	otherSum   = "b123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

func TestRendererIsDownloadedBeforeItRuns(t *testing.T) {
	config := single + `etcd:
  nodes: [{name: e0, address: 192.0.2.5, arch: arm64, os: fedora-coreos}]
pools: [{name: workers, nodes: [{name: w0}]}]
delivery: {url: "https://192.0.2.10:22623", firstMaster: true}
images: {mirror: registry.example.com/k8s}
proxy: {https: "http://proxy.example.com:3128"}
trustedCAs: [{file: ca.crt}]
`
	p := newProject(t, config)
	p.write("ca.crt", newAuthority("site", newECDSA(), nil, nil).certPEM())
	p.render(0)
	before := p.files("out/machines")
	p.write("cluster.yaml", config+`downloads:
  renderer:
    amd64: {url: "https://files.example.com/a%20b.tar?v=$HOME", sha256: "sha256:`+strings.ToUpper(archiveSum)+`"}
    arm64: {url: "https://files.example.com/arm.tar", sha256: `+otherSum+`}
`)
	p.render(0)
	if got := changed(before, p.files("out/machines")); !slices.Equal(got, []string{"e0.ign", "m0.ign"}) {
		t.Errorf("the key changed %q", got)
	}

	image := " renderer:" + buildinfo.Version
	wantIn(t, p.machine("m0")["render-image.service"],
		" https://files.example.com/a%%20b.tar?v=$$HOME "+archiveSum+"\n", "=docker load ", image+"\n")
	wantIn(t, p.machine("e0")["render-image.service"], "/arm.tar "+otherSum+"\n", "=podman load ")
	for name, wantUsers := range map[string]int{"m0": 5, "e0": 1} {
		node := p.machine(name)
		wantIn(t, node["render-image.service.d/20-environment.conf"], "EnvironmentFile=")
		wantIn(t, node["render-image.service.d/20-trust.conf"], "After=render-trust.service")
		delete(node, "render-image.service")
		users := 0
		for unit, text := range node {
			if untilRun, _, runs := strings.Cut(text, image+" "); runs && strings.HasSuffix(unit, ".service") {
				wantIn(t, untilRun, "\nExecStartPre=systemctl start render-image.service\n")
				users++
			}
		}
		if users != wantUsers {
			t.Errorf("%d units of %s run the image, want %d", users, name, wantUsers)
		}
	}

	// The first control-plane node renders from its copy of the config.
	wantIn(t, p.machine("m0")["/etc/render/cluster.yaml"], "a%20b.tar?v=$HOME", otherSum)
	listed, _ := p.run(0, "", "images", "--config", p.path("cluster.yaml"))
	wantIn(t, listed, "download\thttps://files.example.com/arm.tar\t")
}

func TestBadRendererDownloads(t *testing.T) {
	archive := func(url, sum string) string { return "{url: '" + url + "', sha256: '" + sum + "'}" }
	good := archive("https://example.com/r.tar", archiveSum)
	for _, test := range []struct{ renderer, more, want string }{
		{"arm64: " + good, "", "m0 runs the renderer's image, and is amd64"},
		{"amd64: " + good, "etcd: {arch: arm64, nodes: [{name: e0, address: 192.0.2.5}]}", "e0 runs"},
		{"amd64: " + good + ", x86: " + good, "", "arm64"},
		{"amd64: " + good + ", arm64: " + good, "", "each architecture has its own"},
		{"amd64: null", "", "amd64"},
		{"url: 'https://example.com/r.tar'", "", "amd64"},
		{"amd64: {url: 'https://example.com/r.tar'}", "", "amd64.sha256: required"},
		{"amd64: {sha256: " + archiveSum + "}", "", "amd64.url: required"},
		{"amd64: " + archive("https://example.com/r.tar", "abc"), "", "64 hex digits"},
		{"amd64: " + archive("renderer.tar", archiveSum), "", "http or https"},
		{"amd64: " + archive("s3://bucket/r.tar", archiveSum), "", "http or https"},
		{"amd64: " + archive("https://example.com/", archiveSum), "", "the file itself"},
		{"amd64: " + archive("https://example.com/r?a b", archiveSum), "", "%20"},
		{"amd64: " + archive("https://example.com/r#1", archiveSum), "", "fragment"},
		{"amd64: " + archive("https://a:b@example.com/r", archiveSum), "", "user or password"},
		{"amd64: " + good, "images: {renderer: 'r@sha256:" + otherSum + "'}", "has a digest"},
	} {
		p := newProject(t, single+"downloads: {renderer: {"+test.renderer+"}}\n"+test.more)
		wantIn(t, p.render(2), "cluster.yaml:8:", "downloads.renderer", test.want)
	}
}
