package cli_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	activation     = "host/etc/systemd/system/render-install.service"
	activationLink = "host/etc/systemd/system/multi-user.target.wants/render-install.service"
)

// install installs a machine of the project's output into host/, and returns the messages.
func (p project) install(wantStatus int, from string) string {
	p.t.Helper()
	p.check(os.MkdirAll(p.path("host"), 0o755))
	_, messages := p.run(wantStatus, "", "install", "--from", from, "--root", p.path("host"))
	return messages
}

func (p project) ign(name string) string { return p.path("out/machines/" + name + ".ign") }

func TestInstallWritesWhatIgnitionWould(t *testing.T) {
	p := newProject(t, several+"  units: [{name: noisy.service, mask: true}]\n")
	p.render(0)
	p.write("host/etc/containerd/config.toml", "# the host's own\n")
	p.check(os.MkdirAll(p.path("host/var/opt"), 0o755))
	p.check(os.Symlink("/var/opt", p.path("host/opt"))) // the host's /var/opt, not this machine's
	wantIn(t, p.install(0, p.ign("m0")), "m0 of the cluster demo", "systemctl start render-install.service")

	for path, want := range p.machine("m0") {
		if !strings.HasPrefix(path, "/") {
			path = "/etc/systemd/system/" + path
		}
		if path != "/etc/hostname" && p.read("host"+strings.Replace(path, "/opt/", "/var/opt/", 1)) != want {
			t.Errorf("%s differs", path)
		}
	}
	for link, want := range map[string]string{
		"noisy.service": "/dev/null",
		"multi-user.target.wants/kubelet.service": "/etc/systemd/system/kubelet.service",
	} {
		if got, _ := os.Readlink(p.path("host/etc/systemd/system/" + link)); got != want {
			t.Errorf("%s leads to %q", link, got)
		}
	}
	info, err := os.Stat(p.path("host/etc/render/secrets/roots/current/ca.key"))
	if err != nil || info.Mode() != 0o600 {
		t.Errorf("ca.key: %v, %v", info, err)
	}
	wantIn(t, p.read("host/var/lib/render/replaced/etc/containerd/config.toml"), "the host's own")
	wantIn(t, p.read(activation), "restart containerd.service",
		"start --no-block containerd.service kubelet.service render-bootstrap.service render-guard.service")
	wantIn(t, p.install(0, p.ign("m0")), "0 files written", "systemctl start render-install.service")
}

func TestInstallReadsAConfigAsWindowsSavesIt(t *testing.T) {
	const file = `machineDefaults: {files: [{path: /etc/a, contents: "é\r\nb\r"}]}` + "\n"
	for system, name := range map[string]string{"flatcar": "w0.ign", "ubuntu": "w0.yaml"} {
		p := newProject(t, strings.Replace(several, "name: w0", "name: w0, os: "+system, 1)+file)
		p.render(0)
		p.install(0, p.path("out/machines/"+name))
		if got := p.read("host/etc/a"); got != "é\r\nb\r" {
			t.Errorf("%s: the file has %q", name, got)
		}
		text := strings.ReplaceAll(p.read("out/machines/"+name), "\n", "\r\n")
		wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
		for _, saved := range []string{text, "\ufeff" + text, wide} {
			p.write("saved", saved)
			wantIn(t, p.install(0, p.path("saved")), " 0 files written")
		}
		p.write("saved", wide[2:])
		wantIn(t, p.install(2, p.path("saved")), "save it as UTF-8")
		p.write("saved", text+"\xe9")
		wantIn(t, p.install(2, p.path("saved")), "Latin-1")
	}
}

func TestInstallRestartsOnlyWhatChanged(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	p.install(0, p.ign("w0"))
	p.check(os.Remove(p.path(activationLink))) // as the unit does
	p.write("cluster.yaml", several+"machineDefaults: {kubelet: {maxPods: 9}}\n")
	p.render(0)
	wantIn(t, p.install(0, p.ign("w0")), "1 files written")
	unit := p.read(activation)
	wantIn(t, unit, "try-restart --no-block kubelet.service\n")
	if strings.Contains(unit, "restart containerd") {
		t.Errorf("the unit:\n%s", unit)
	}
}

func TestInstallDryRunNamesWhatWouldChangeAndWritesNothing(t *testing.T) {
	p := newProject(t, several+"machineDefaults: {files: [{path: /etc/motd, contents: hello}]}\n")
	p.render(0)
	p.check(os.MkdirAll(p.path("host"), 0o755))
	dryRun := func(wantStatus int) string {
		t.Helper()
		before := p.files("host")
		printed, _ := p.run(wantStatus, "", "install", "--from", p.ign("w0"), "--root", p.path("host"), "--dry-run")
		if names := changed(before, p.files("host")); names != nil {
			t.Errorf("changed: %v", names)
		}
		return printed
	}
	wantIn(t, dryRun(1), "write /etc/motd\n")
	p.install(0, p.ign("w0"))
	dryRun(0)
	p.check(os.Remove(p.path(activationLink)))

	p.write("cluster.yaml", several+"machineDefaults: {kubelet: {maxPods: 9}}\n")
	p.render(0)
	const want = "write /etc/kubernetes/kubelet.yaml\nwrite /etc/render/inventory\n" +
		"remove /etc/motd\nrestart kubelet.service\n"
	if got := dryRun(1); got != want {
		t.Errorf("it prints:\n%s", got)
	}
}

func TestInstallRefusesWhatTheNodeWouldNotSurvive(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	p.install(0, p.ign("m1"))
	p.write("host/var/lib/etcd/member/snap/db", "")
	for config, permit := range map[string]string{
		strings.Replace(several, "1.34", "1.33", 1): "downgrade",
		strings.Replace(several, "1.34", "1.36", 1): "skip-minor",
		several + "etcd: {disk: /dev/sdb}":          "etcd-disk",
	} {
		p.write("cluster.yaml", config)
		p.render(0, "--allow", "all")
		wantIn(t, p.install(2, p.ign("m1")), "--allow "+permit)
		if permit != "etcd-disk" {
			_, messages := p.run(2, "", "install", "--from", p.ign("m1"), "--root", p.path("host"), "--only", "etcd")
			wantIn(t, messages, "--allow "+permit)
		}
	}
}

func TestInstallRemembersWhatIsStillToStop(t *testing.T) {
	p := newProject(t, "")
	const withUnit = `units: [{name: a.service, contents: "[Service]\nExecStart=true"}]`
	for _, settings := range []string{withUnit, "", "kubelet: {maxPods: 9}"} {
		p.write("cluster.yaml", several+"machineDefaults: {"+settings+"}")
		p.render(0)
		p.install(0, p.ign("w0"))
	}
	wantIn(t, p.read(activation), "stop --no-block a.service", "disable a.service")
}

func TestInstallRefusesAHostThatIsTaken(t *testing.T) {
	p := newProject(t, several)
	other := newProject(t, several)
	p.render(0)
	other.render(0)
	p.install(0, p.ign("w0"))
	before := p.files("host/etc/kubernetes")
	wantIn(t, p.install(2, other.ign("w0")), "belongs to another cluster, with another CA")
	wantIn(t, p.install(2, p.ign("m1")), "this host is w0 of this cluster")
	if names := changed(before, p.files("host/etc/kubernetes")); names != nil {
		t.Errorf("changed: %v", names)
	}
	other.write("host/etc/kubernetes/kubelet.conf", "kubeadm's")
	wantIn(t, other.install(2, other.ign("w0")), "since it has /etc/kubernetes/kubelet.conf")
	if len(other.files("host")) != 1 {
		t.Error("the refusal wrote files")
	}
}

func TestInstallChecksARunningHost(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("host/run/systemd/system/x", "")
	for _, program := range []string{"containerd", "curl", "tar", "sha256sum"} {
		p.write("host/usr/bin/"+program, "")
	}
	wantIn(t, p.install(3, p.ign("m0")), "this host lacks docker")
	p.write("host/usr/bin/docker", "")
	p.write("host/proc/swaps", "Filename\n/swapfile\n")
	wantIn(t, p.install(3, p.ign("m0")), "this host has swap")
	p.write("host/proc/swaps", "Filename\n")
	p.install(0, p.ign("m0"))
	wantIn(t, p.read("host/etc/kubernetes/kubelet.yaml"), "resolvConf: /etc/resolv.conf")
}

func TestInstallLosesNothingOfTheHosts(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("host/etc/hosts", "the host's own")
	p.write("host/etc/containerd/config.toml",
		"version = 2\nroot = \"/data/containerd\"\n[plugins.x]\nstate = \"no\"\n")
	const dropin = "host/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf"
	p.write(dropin, "[Service]\nExecStart=\n")
	wantIn(t, p.install(3, p.ign("m0")), "10-kubeadm.conf would start another kubelet")
	p.check(os.Remove(p.path(dropin)))
	p.install(0, p.ign("m0"))

	p.write("cluster.yaml", single+"  files: [{path: /etc/hosts, contents: ours}]\n")
	p.render(0)
	wantIn(t, p.install(0, p.ign("m0")), "replacing /etc/hosts")
	wantIn(t, p.read("host/var/lib/render/replaced/etc/hosts"), "the host's own")
	text := p.read("host/etc/containerd/config.toml")
	if !strings.HasPrefix(text, "root = \"/data/containerd\"\n# ") {
		t.Errorf("containerd's config:\n%s", text)
	}
}

func TestInstallReplacesAnotherBuildWithItself(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only a Linux binary can replace a node's")
	}
	p := newProject(t, single)
	p.render(0)
	printed, _ := p.run(0, "", "version")
	binary := "host/opt/bin/render-" + strings.Fields(printed)[1]
	p.run(0, "", "extract", "--to", p.path(binary))
	this := p.read(binary)
	sum := sha256.Sum256([]byte(this))
	wantIn(t, printed, fmt.Sprintf("\nbuild binary-%x\n", sum[:12]))

	p.install(0, p.ign("m0"))
	p.check(os.Remove(p.path(activationLink)))
	wantIn(t, p.install(0, p.ign("m0")), " 0 files written")
	p.write(binary, this[:4096])
	wantIn(t, p.install(0, p.ign("m0")), "another build of this version", " 1 files written")
	if p.read(binary) != this {
		t.Error("the node has another binary than this one")
	}
	wantIn(t, p.read(activation), "render-bootstrap.service render-guard.service\nExecStart=systemctl enable")
}

func TestInstallSources(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	server := httptest.NewServer(http.FileServer(http.Dir(p.path("out/machines"))))
	defer server.Close()
	p.install(0, server.URL+"/m0.ign")
	digest := sha256.Sum256([]byte(p.read("out/machines/m0.ign")))
	wantIn(t, p.read("host/var/lib/render/install/receipt.yaml"), fmt.Sprintf("%x", digest))
	messages := p.install(2, server.URL+"/m9.ign?token=hunter2")
	if !strings.Contains(messages, "404") || strings.Contains(messages, "hunter2") {
		t.Error(messages)
	}
	server.Close()
	p.install(3, server.URL+"/m0.ign")
	wantIn(t, p.install(2, p.path("cluster.yaml")), "not an Ignition config")
	const withLink = `"storage":{"links":[{"path":"/a","target":"/b"}],`
	p.write("more.ign", strings.Replace(p.read("out/machines/m0.ign"), `"storage":{`, withLink, 1))
	wantIn(t, p.install(2, p.path("more.ign")), "more than a render writes")
}
