package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

var systems = []string{"flatcar", "fedora-coreos", "ubuntu"}

// reviewed returns the files of a machine of any OS, from a review output.
func (p project) reviewed(name string) map[string]string {
	files := map[string]string{}
	for path, text := range p.files("out/machines/" + name + "/files") {
		files["/"+path] = text
	}
	return files
}

func TestRebootsNeverTakeAQuorumDown(t *testing.T) {
	config := strings.NewReplacer(
		"{name: m1,", "{name: m1, os: fedora-coreos,",
		"{name: m2,", "{name: m2, os: ubuntu,",
	).Replace(several)
	p := newProject(t, config+"machineDefaults: {updates: {reboot: saturday 23:00, window: 3h}}\n")
	p.render(0, "--review")
	wantIn(t, p.reviewed("m0")["/etc/flatcar/update.conf"], "STRATEGY=reboot", `START="Sat 23:00"`, "LENGTH=45m")
	wantIn(t, p.reviewed("m1")["/etc/zincati/config.d/80-render.toml"],
		`days = ["Sun"]`, `start_time = "00:00"`, "length_minutes = 45")
	wantIn(t, p.reviewed("m2")["/etc/systemd/system/render-reboot.timer"],
		"OnCalendar=Sun 01:00 UTC", "RandomizedDelaySec=45m")
	wantIn(t, p.reviewed("w0")["/etc/flatcar/update.conf"], `START="Sat 23:00"`, "LENGTH=180m")

	overlapping := strings.NewReplacer(
		"{name: m1,", "{name: m1, updates: {reboot: '23:30'},",
		"{name: m2,", "{name: m2, updates: {reboot: Mon 01:40},",
	).Replace(several)
	for config, want := range map[string]string{
		several + "  updates: {reboot: '02:00', window: 30m}\n": "need 1h0m0s to reboot one after the other",
		several + "  updates: {reboot: etcd-lock}\n":            "etcd no longer has",
		overlapping: "m2 could reboot while m1 is still down",
	} {
		wantIn(t, newProject(t, config).render(2), want)
	}

	const daily = "machineDefaults: {updates: {reboot: '02:00'}}\n"
	p = newProject(t, single+daily)
	wantIn(t, p.render(0, "--review"), "m0 will not reboot for updates", "reboot-quorum")
	wantIn(t, p.reviewed("m0")["/etc/flatcar/update.conf"], "STRATEGY=off")
	p.write("cluster.yaml", single+daily+"allow: [reboot-quorum]\n")
	p.render(0, "--review")
	wantIn(t, p.reviewed("m0")["/etc/flatcar/update.conf"], `START="02:00"`)
}

func TestStaticAddresses(t *testing.T) {
	static := strings.Replace(single, "192.0.2.10", "192.0.2.10/24", 1)
	const link = "  interface: eno1\n  gateway: 192.0.2.1\n  dns: [192.0.2.2, 192.0.2.3]\n"
	const networkd = "/etc/systemd/network/05-render.network"
	for system, want := range map[string][]string{
		"flatcar": {networkd, "Name=eno1", "Address=192.0.2.10/24\nGateway=192.0.2.1\nDNS=192.0.2.2\nDNS=192.0.2.3"},
		"ubuntu":  {networkd, "Address=192.0.2.10/24"},
		"fedora-coreos": {
			"/etc/NetworkManager/system-connections/render.nmconnection",
			"interface-name=eno1", "address1=192.0.2.10/24,192.0.2.1", "dns=192.0.2.2;192.0.2.3;",
		},
	} {
		p := newProject(t, static+link+"  os: "+system+"\n")
		p.render(0, "--review")
		wantIn(t, p.reviewed("m0")[want[0]], want[1:]...)
		wantIn(t, p.reviewed("m0")["/etc/systemd/system/kubelet.service"], "--node-ip=192.0.2.10 ")
	}
	farGateway := static + strings.Replace(link, "192.0.2.1\n", "198.51.100.1\n", 1)
	wideSubnet := strings.Replace(single, "192.0.2.10", "10.0.0.5/8, gateway: 10.0.0.1", 1) + link
	for config, want := range map[string][]string{
		static:        {"interface: required", "gateway: required", "dns: required"},
		single + link: {"needs its prefix length"},
		farGateway:    {"is not another machine in the subnet"},
		wideSubnet:    {"the subnet 10.0.0.0/8 overlaps"},
	} {
		wantIn(t, newProject(t, config).render(2), want...)
	}
}

func TestWhereEachOSTakesFiles(t *testing.T) {
	for path, refusedBy := range map[string]string{
		"/usr/local/bin/x": "flatcar",
		"/usr/bin/x":       "flatcar fedora-coreos",
		"/data/x":          "fedora-coreos",
		"/opt/bin/x":       "",
	} {
		for _, system := range systems {
			status := 0
			if strings.Contains(refusedBy, system) {
				status = 2
			}
			config := fmt.Sprintf("%s  os: %s\n  files: [{path: %s, contents: x}]\n", single, system, path)
			newProject(t, config).render(status)
		}
	}
}

func TestInstallTakesACloudConfig(t *testing.T) {
	p := newProject(t, single+`  os: ubuntu
  units: [{name: a.service, mask: true}, {name: b.timer, enabled: false}]
`)
	p.render(0)
	p.install(0, p.path("out/machines/m0.yaml"))
	wantIn(t, p.read("host/etc/systemd/system/kubelet.service"), "ExecStart=/usr/local/bin/kubelet")
	wantIn(t, p.read(activation),
		"disable b.timer", "stop --no-block a.service", "render-bootstrap.service render-guard.service")
	p.write("more.yaml", p.read("out/machines/m0.yaml")+"packages: [vim]\n")
	wantIn(t, p.install(2, p.path("more.yaml")), "more than a render writes")
}
