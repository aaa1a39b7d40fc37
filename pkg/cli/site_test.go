package cli_test

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"
)

const dedicated = several + `etcd:
  nodes:
    - {name: e0, address: 192.0.2.5}
    - {name: e1, address: 192.0.2.6}
    - {name: e2, address: 192.0.2.7}
`

func TestDedicatedEtcdHoldsOnlyItsOwnKeys(t *testing.T) {
	p := newProject(t, strings.Replace(dedicated, "e1,", "e1, etcdDisk: /dev/sdc,", 1)+"  disk: /dev/sdb\n")
	p.render(0)
	member := p.machine("e1")
	for name, key := range p.files("out/secrets") {
		own := strings.HasPrefix(name, "leaves/nodes/e1/") || strings.HasSuffix(name, "/etcd-ca.key")
		for path, text := range member {
			isForeignKey := strings.HasSuffix(name, ".key") && !own
			if isForeignKey && text == key {
				t.Errorf("e1 holds %s in %s", name, path)
			}
		}
	}
	if _, runs := p.machine("m0")["/etc/kubernetes/manifests/etcd.yaml"]; runs {
		t.Error("m0 runs etcd")
	}
	if strings.Contains(member["kubelet.service"], "kubeconfig") {
		t.Errorf("e1's kubelet joins the cluster:\n%s", member["kubelet.service"])
	}
	wantIn(t, member["/etc/kubernetes/manifests/etcd.yaml"], "--initial-cluster=e0=https://192.0.2.5:2380,e1=")
	wantIn(t, p.read(apiServerSet),
		"--etcd-servers=https://192.0.2.5:2379,https://192.0.2.6:2379,https://192.0.2.7:2379")
	wantIn(t, member["var-lib-etcd.mount"], "What=/dev/sdc")
	wantIn(t, p.machine("e0")["var-lib-etcd.mount"], "What=/dev/sdb")
	verify(t, member, "etcd/etcd-server", "etcd/etcd-ca.crt", "192.0.2.6")
}

// withCertificates gives the project ca.crt, client.crt and client.key, and other.key, from another cluster.
func (p project) withCertificates() {
	donor := newProject(p.t, single)
	donor.render(0)
	for name, from := range map[string]string{
		"ca.crt":     "etcd-ca.crt",
		"client.crt": "apiserver-etcd-client.crt",
		"client.key": "apiserver-etcd-client.key",
		"other.key":  "apiserver.key",
	} {
		p.write(name, donor.read("out/tls/kube-apiserver/"+from))
	}
}

func TestExternalEtcd(t *testing.T) {
	const external = `etcd:
  external:
    endpoints: ['https://etcd.example.com:2379']
    ca: {file: ca.crt}
    cert: {file: client.crt}
    key: {secretFile: client.key}
`
	p := newProject(t, single+external)
	p.withCertificates()
	p.render(0)
	node := p.machine("m0")
	hasKey := node["/etc/kubernetes/pki/kube-apiserver/apiserver-etcd-client.key"] == p.read("client.key")
	hasCA := p.read("out/tls/kube-apiserver/etcd-ca.crt") == p.read("ca.crt")
	if !hasKey || !hasCA {
		t.Error("the API server does not have the user's certificates")
	}
	_, runsEtcd := node["/etc/kubernetes/manifests/etcd.yaml"]
	if runsEtcd || strings.Contains(p.read("out/images.txt"), "etcd") {
		t.Error("the output has an etcd of its own")
	}
	for config, want := range map[string]string{
		strings.Replace(external, "client.key", "other.key", 1):  "this is not the key of cert",
		strings.Replace(external, "{file: ca.crt}", "ca.crt", 1): "write {file: PATH}",
		strings.Replace(external, "https", "http", 1):            "expected https",

		external + "  disk: /dev/sdb\n": "etcd.disk: this is for an etcd that the renderer sets up",
	} {
		p.write("cluster.yaml", single+config)
		wantIn(t, p.render(2), want)
	}
}

const site = several + `  files: [{path: /etc/token, contents: {secretFile: token.bin}}]
proxy: {http: 'http://ops:hunter2 "$%%41@proxy.test:3128', https: {secretFile: proxy.txt}, noProxy: "a.test, *.b.test"}
trustedCAs: [{file: ca.crt}]
images:
  mirror: registry.test/k8s
  credentials: [{registry: registry.test, username: ops, password: hunter2}]
downloads: {mirror: "https://files.test/k8s"}
`

func newSite(t *testing.T) project {
	p := newProject(t, site)
	p.withCertificates()
	p.write("token.bin", "hunter2\xff\x00")
	p.write("proxy.txt", "http://ops:hunter2@proxy.test:3128\n")
	return p
}

func TestASiteWithoutInternet(t *testing.T) {
	p := newSite(t)
	p.render(0)
	node := p.machine("m0")
	auth := base64.StdEncoding.EncodeToString([]byte("ops:hunter2"))
	wantIn(t, node["/etc/render/environment"],
		`http_proxy="http://ops:hunter2%20%22\$%25%41@proxy.test:3128"`+"\n",
		"HTTPS_PROXY=http://ops:hunter2@proxy.test:3128\n",
		"NO_PROXY=a.test,.b.test,localhost,",
		",.svc,.cluster.local,api.example.com,10.2.0.0/16,10.3.0.0/16,",
		",m2,192.0.2.12",
		"DOCKER_CONFIG=/etc/render/registry")
	for _, path := range []string{
		"/var/lib/kubelet/config.json", "/etc/render/registry/config.json", "/etc/containerd/config.toml",
	} {
		wantIn(t, node[path], auth)
	}
	if node["/etc/token"] != "hunter2\xff\x00" || node["/etc/ssl/certs/render-1.pem"] != p.read("ca.crt") {
		t.Error("a file's contents changed")
	}
	p.install(0, p.ign("m0"))
	units := []string{"containerd", "docker", "kubelet", "kubelet-download", "render-extract", "update-engine"}
	for _, unit := range units {
		dropins := "host/etc/systemd/system/" + unit + ".service.d/"
		wantIn(t, p.read(dropins+"20-environment.conf"), "EnvironmentFile=/etc/render/environment")
		wantIn(t, p.read(dropins+"20-trust.conf"), "After=render-trust.service")
	}
	for name, text := range p.files("host") {
		if !showsPassword(text) {
			continue
		}
		if info := must(os.Stat(p.path("host/" + name))); info.Mode() != 0o600 {
			t.Errorf("%s is %v", name, info.Mode())
		}
	}

	// The first control-plane node renders the same from the files that it carries.
	p.run(0, "",
		"--config", p.path("host/etc/render/cluster.yaml"),
		"--secrets", p.path("out/secrets"),
		"--out", p.path("again"))
	if p.read("again/SHA256SUMS") != p.read("out/SHA256SUMS") {
		t.Errorf("differ: %v", changed(p.files("out/machines"), p.files("again/machines")))
	}
}

// showsPassword reports whether a text has the site's password, plain or as a registry's auth value.
func showsPassword(text string) bool {
	auth := base64.StdEncoding.EncodeToString([]byte("ops:hunter2"))
	return strings.Contains(text, "hunter2") || strings.Contains(text, auth)
}

func TestAReviewOpensNoSecretFileAndShowsNoPassword(t *testing.T) {
	p := newSite(t)
	p.check(os.Remove(p.path("token.bin")))
	wantIn(t, p.render(2), "contents: there is no file token.bin")
	p.render(0, "--review")
	for name, text := range p.files("out") {
		if showsPassword(text) {
			t.Errorf("%s shows the password", name)
		}
	}
	p.write("token.bin", "")
	p.write("proxy.txt", "http://ops:hunter2@proxy.test:31x8")
	_, messages := p.run(2, "", "validate", "--config", p.path("cluster.yaml"))
	if !strings.Contains(messages, "proxy.https") || showsPassword(messages) {
		t.Error(messages)
	}
}

func TestImagesListsWhatAMirrorNeeds(t *testing.T) {
	p := newProject(t, site+"machineDefaults: {arch: arm64}\n")
	p.withCertificates()
	out, _ := p.run(0, "", "images", "--config", p.path("cluster.yaml"))
	const checksum = "/v1.34.13/bin/linux/arm64/kubelet.sha256"
	wantIn(t, out,
		"image\tregistry.k8s.io/pause:3.10.1\tregistry.test/k8s/pause:3.10.1\n",
		"image\tregistry.k8s.io/etcd:",
		"\tregistry.test/k8s/flannel-io/flannel:",
		"download\thttps://dl.k8s.io"+checksum+"\thttps://files.test/k8s"+checksum+"\n")
	p.render(0, "--review")
	for image := range strings.Lines(p.read("out/images.txt")) {
		wantIn(t, out, "\t"+image)
		if !strings.HasPrefix(image, "registry.test/k8s/") {
			t.Errorf("%s is not mirrored", image)
		}
	}
}
