package cli_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// merging has each of its machines take a.cfg or a.ign, on line 14.
const merging = threeSystems + "    merge: [{file: a.cfg}, {file: a.ign}]\n"

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDoZEbl9mqnfkTx093zDbMNez9/Nh2vyb65d1NMdjHWS"

func ignitionWith(keys string) string {
	return "{\n" + keys + strings.Repeat(",", min(len(keys), 1)) + "\n\"ignition\": {\"version\": \"3.3.0\"}}"
}

func newMerging(t *testing.T, config, ignitionKeys, cloudKeys string) project {
	p := newProject(t, config)
	p.write("a.ign", ignitionWith(ignitionKeys))
	p.write("a.cfg", "#cloud-config\n"+cloudKeys)
	return p
}

func TestIgnitionConfigsAreMergedAndInstalled(t *testing.T) {
	p := newMerging(t, merging+"machineDefaults: {merge: {file: below.ign}}\nsshKeys: ["+sshKey+" own]\n", `
"storage": {
  "files": [
    {"path": "/etc/a", "mode": 384},
    {"path": "/etc/remote", "contents": {"source": "https://example.com/a"}},
    {"path": "/oem/grub.cfg", "contents": {"source": "data:,oem"}}],
  "filesystems": [{"device": "/dev/disk/by-label/OEM", "format": "btrfs", "path": "/oem"}],
  "directories": [{"path": "/etc/kubernetes/more"}],
  "links": [{"path": "/etc/localtime", "target": "/usr/share/zoneinfo/UTC"}]},
"systemd": {"units": [{"name": "kubelet.service",
  "dropins": [{"name": "50-a.conf", "contents": "[Service]\nNice=1\n"}]}]},
"passwd": {"users": [{"name": "core", "groups": ["docker"], "sshAuthorizedKeys": ["`+sshKey+` merged"]}]}`, "")
	p.write("below.ign",
		ignitionWith(`"storage": {"files": [{"path": "/etc/a", "contents": {"source": "data:,below"}}]}`))
	p.render(0, "--strict")

	config, report, err := ignition.Parse([]byte(p.read("out/machines/flatcar.ign")))
	if err != nil || len(report.Entries) > 0 {
		t.Fatal(err, report)
	}
	if core := config.Passwd.Users[0]; fmt.Sprint(core.Groups, len(core.SSHAuthorizedKeys)) != "[docker] 2" {
		t.Errorf("core is %+v", core)
	}
	wantIn(t, p.read("out/machines/flatcar.ign"), "https://example.com/a", "by-label/OEM", `"source":"data:,oem"`)

	p.write("root/etc/localtime", "the host's own")
	install := []string{"install", "--from", p.path("out/machines/flatcar.ign"), "--root", p.path("root")}
	_, messages := p.run(0, "", install...)
	wantIn(t, messages, "first boot only", "the effect is replace",
		"passwd.users, storage.directories, storage.files, storage.filesystems")
	wantIn(t, p.read("root/etc/systemd/system/kubelet.service.d/50-a.conf"), "Nice=1")
	info := must(os.Stat(p.path("root/etc/a")))
	got := fmt.Sprintln(p.read("root/etc/a"), info.Mode(), must(os.Readlink(p.path("root/etc/localtime"))))
	if got != "below -rw------- /usr/share/zoneinfo/UTC\n" || p.exists("root/etc/remote") || p.exists("root/oem") {
		t.Errorf("the host has %s", got)
	}
	p.run(0, "", append(install, "--dry-run")...)

	p.write("a.ign", ignitionWith(""))
	wantIn(t, p.diff(1), "is first boot only; an install leaves that out")
	for _, m := range p.plan(1).Machines {
		if m.Name == "flatcar" && (m.Effect != "replace" || !strings.Contains(fmt.Sprint(m.Reasons), "passwd.users")) {
			t.Errorf("got %+v", m)
		}
	}
	p.render(0)
	p.run(0, "", install...)
	wantIn(t, p.read("root/etc/localtime"), "the host's own")
}

func TestCloudConfigsAreMergedAsCloudInitReadsThem(t *testing.T) {
	const more = "machineDefaults: {merge: [{file: below.cfg}, {file: a.ign}]}\n" +
		"delivery: {url: 'https://config.test'}\n"
	p := newMerging(t, merging+more, "", `
packages: [jq]
timezone: UTC
apt: {conf: b}
package_update: yes
bootcmd: [[echo, y, 1.10, "no", 010], echo again]
users: [default, {name: backup}]
runcmd: [echo last]
write_files:
  - {path: /etc/a, content: H4sIAAAAAAAAA0sEAEO+t+gBAAAA, encoding: gz+b64, permissions: 0600, owner: "root:root"}
  - {path: /etc/hosts, content: more, append: true}
`)
	p.write("below.cfg", "#cloud-config\npackages: [nfs-common]\ntimezone: Europe/Oslo\napt: {proxy: a}\n")
	p.render(0, "--strict")
	var config, pointer, want map[string]any
	p.check(yaml.Unmarshal([]byte(p.read("out/machines/ubuntu.yaml")), &config))
	p.check(yaml.Unmarshal([]byte(p.read("out/pointers/ubuntu.yaml")), &pointer))
	p.check(yaml.Unmarshal([]byte(`{packages: [nfs-common, jq], timezone: UTC, apt: {proxy: a, conf: b},
  package_update: true, bootcmd: [[echo, "y", "1.10", "no", 8], echo again],
  users: [default, {name: backup}]}`), &want))
	for key, value := range want {
		if diff := cmp.Diff(value, config[key]); diff != "" {
			t.Errorf("%s: -want +got:\n%s", key, diff)
		}
	}
	wantIn(t, fmt.Sprint(config["runcmd"]), "kubelet.service] echo last]")
	// cloud-init has made the users by the time that it reads what a pointer has fetched.
	wantIn(t, fmt.Sprint(pointer["users"], pointer["bootcmd"]), "name:backup", "curl", "echo again")
	if pointer["write_files"] != nil || pointer["runcmd"] != nil {
		t.Errorf("the pointer's lists would hide those of the config: %v", pointer)
	}
	if files := p.installed("ubuntu.yaml"); files["etc/a"] != "a" || files["etc/hosts"] != "" {
		t.Errorf("the host has %q and %q", files["etc/a"], files["etc/hosts"])
	}
}

func TestMistakesInMergedConfigsNameTheirLine(t *testing.T) {
	file := func(name string) string {
		return `"storage": {"files": [{"path": "` + name + `", "contents": {"source": "data:,a"}}]}`
	}
	unit := func(keys string) string { return `"systemd": {"units": [{"name": ` + keys + `}]}` }
	for _, test := range []struct{ ignition, cloud, message string }{
		{ignition: `"pasword": {}`, message: "a.ign:2: pasword: unused key"},
		{ignition: `"passwd": {,}`, message: "a.ign:2:"},
		{ignition: file("relative"), message: "a.ign:2: storage.files.0.path"},
		{ignition: file("/etc/kubernetes/kubelet.yaml"), message: "would replace /etc/kubernetes/kubelet.yaml"},
		{ignition: file("/etc/kubernetes/pki/kubelet/ca.crt"), message: "the renderer's own"},
		{ignition: file("/var/usrlocal/bin/render-fetch"), message: "would replace /var/usrlocal/bin/render-fetch"},
		{ignition: file("/etc/systemd/system/containerd.service"), message: "would replace"},
		{ignition: file("/etc/containerd/config.toml/a"), message: "cannot lie below"},
		{ignition: file("/usr/bin/a"), message: "read-only on flatcar"},
		{ignition: file("/etc/own"), message: "also under files"},
		{ignition: file(`/etc/a\nb`), message: "control character"},
		{ignition: `"storage": {"links": [{"path": "/etc/kubernetes", "target": "/a"}]}`, message: "the directory"},
		{
			ignition: `"storage": {"directories": [{"path": "/etc/containerd", "overwrite": true}]}`,
			message:  "the directory",
		},
		{
			ignition: `"storage": {"files": [{"path": "/etc/containerd/config.toml",
				"append": [{"source": "data:,a"}]}]}`,
			message: "would replace",
		},
		{ignition: unit(`"kubelet.service", "contents": "[Service]\n"`), message: "would replace kubelet.service"},
		{ignition: unit(`"kubelet.service", "enabled": false`), message: "would turn off"},
		{ignition: unit(`"containerd.service", "mask": true`), message: "would turn off"},
		{
			ignition: unit(`"containerd.service", "dropins": [{"name": "10-render.conf", "contents": ""}]`),
			message:  "take another name",
		},
		{ignition: file("/etc/kubernetes/manifests/a.yaml"), message: "static pod"},
		{ignition: `"storage": {"directories": [{"path": "/usr/a"}]}`, message: "/usr/a: /usr is read-only"},
		{
			ignition: `"storage": {"files": [{"path": "/a", "contents": {"source": "https://example.com/a"}}]}`,
			message:  "on fedora-coreos only",
		},
		{ignition: `"kernelArguments": {"shouldNotExist": ["quiet"]}`, message: "which kernel.arguments adds"},
		{ignition: file("/opt/bin/kubelet"), message: "the renderer's own"},
		{ignition: file("/var/lib/render/disks/a"), message: "the renderer's own"},
		{ignition: file("/etc/systemd/system/render-install.service"), message: "the renderer's own"},
		{ignition: unit(`"render-install.service", "mask": true`), message: "the renderer's own"},
		{ignition: file("/etc/systemd/system/multi-user.target.wants/kubelet.service"), message: "that enables"},
		{ignition: `"passwd": {"users": [{"name": "core", "shouldExist": false}]}`, message: "would delete core"},
		{
			ignition: `"storage": {"filesystems": [{"device": "/dev/b", "format": "xfs", "path": "/etc/kubernetes"}]}`,
			message:  "add etc-kubernetes.mount",
		},
		{ignition: file("/var/home/core/.ssh/authorized_keys"), message: "with it the sshKeys"},
		{cloud: "write_files: [{path: /home/ubuntu/.ssh/authorized_keys}]", message: "with it the sshKeys"},
		{cloud: "write_files: [{path: /etc/systemd/system/containerd.service}]", message: "would replace"},
		{cloud: "power_state: {mode: reboot}", message: "the machine reboots by it"},
		{cloud: "swap: {size: auto}", message: "does not start with swap on"},
		{cloud: "pakages: [a]", message: "did you mean"},
		{cloud: "\npackages: a", message: "a.cfg:3: packages: got text, expected a list"},
		{cloud: "packages: [a", message: "a.cfg:"},
		{cloud: "cloud_final_modules: []", message: "cannot be merged"},
		{cloud: "merge_how: list(replace)", message: "always appended"},
		{cloud: "hostname: other", message: "whose host name is its name"},
		{cloud: "users: [{name: a}]", message: "no entry `default`"},
		{cloud: "write_files: [{content: a}]", message: "required"},
		{cloud: "write_files: [{path: /etc/a, permissions: 644}]", message: "decimal"},
		{cloud: "write_files: [{path: /etc/a, content: '*', encoding: b64}]", message: "not base64"},
		{cloud: "write_files: [{path: /etc//kubernetes/./kubelet.yaml}]", message: "would replace"},
	} {
		t.Run(test.ignition+test.cloud, func(t *testing.T) {
			config := merging + "    files: [{path: /etc/own, contents: a}]\n    kernel: {arguments: [quiet]}\n" +
				"sshKeys: [" + sshKey + "]\n"
			p := newMerging(t, config, test.ignition, test.cloud)
			_, messages := p.run(2, "", "validate", "--strict", "--config", p.path("cluster.yaml"))
			wantIn(t, messages, "cluster.yaml:14:", test.message)
		})
	}
	for merge, message := range map[string]string{
		"[{file: a.ign}]":                        "ubuntu runs ubuntu, which takes a cloud-config",
		"[~]":                                    "this item is empty",
		"[a.ign]":                                "write {file: PATH}",
		"[{packages: [a]}]":                      "as text after a |",
		`["variant: fcos\nversion: 1.5.0"]`:      "Butane",
		`['{"ignition": {"version": "3.5.0"}}']`: "3.0.0 to 3.4.0",
		`['{"ignition": {"version": "3.4.0", "config": {"replace": {"source": "https://a.test"}}}}']`: "would discard",
	} {
		wantIn(t, newMerging(t, threeSystems+"    merge: "+merge, "", "").render(2), "cluster.yaml:14:", message)
	}
}

func TestAMergeCannotTurnOffWhatReadsTheNetworkSettings(t *testing.T) {
	for _, name := range []string{"systemd-networkd.service", "NetworkManager.service"} {
		mask := `"systemd": {"units": [{"name": "` + name + `", "mask": true}]}`
		newMerging(t, merging, mask, "").render(0)
		wantIn(t, newMerging(t, merging+"    interface: eth0\n    vlan: 2\n", mask, "").render(2), "turn off "+name)
	}
}

func TestAPasswordInAMergedURLShowsInNoDiff(t *testing.T) {
	p := newMerging(t, merging, "", "")
	p.render(0)
	p.write("a.cfg", "#cloud-config\nwrite_files: [{path: /etc/a, content: 'proxy=http://me:hunter2@a.test:3128'}]\n")
	out, _ := p.run(1, "", "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"))
	wantIn(t, out, "/etc/a")
	if strings.Contains(out, "hunter2") {
		t.Errorf("the diff shows a secret:\n%s", out)
	}
}

func TestAMergedSecretShowsInNoDiffAndNoReview(t *testing.T) {
	p := newMerging(t, merging, "", "")
	p.render(0)
	p.write("cluster.yaml", strings.Replace(merging, "{file: a.ign}", "{secretFile: a.ign}", 1))
	p.write("a.ign", ignitionWith(`"storage": {"files": [{"path": "/etc/a", "contents": {"source": "data:,hunter2"}}]},
"systemd": {"units": [{"name": "a.service", "contents": "[Service]\nEnvironment=A=hunter2\n"}]},
"passwd": {"users": [{"name": "a", "gecos": "hunter2"}]}`))
	p.write("a.cfg", "#cloud-config\nusers: [default, {name: a, hashed_passwd: hunter2}]\n")
	out, messages := p.run(1, "", "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"))
	wantIn(t, out, "/etc/a", "a.service", "first-boot")
	if strings.Contains(out+messages, "hunter2") {
		t.Errorf("the diff shows a secret:\n%s", out)
	}
	p.check(os.Remove(p.path("a.ign")))
	p.run(0, "", "--review", "--config", p.path("cluster.yaml"), "--out", p.path("review"))
	wantIn(t, p.read("review/machines/flatcar/files/etc/render/merged-secret"), "<secretFile>")
}

// The pointer's own command runs, with its paths moved into a directory and a curl that needs no server.
func TestAPointerForgetsTheCloudConfigThatItFetched(t *testing.T) {
	p := newProject(t, threeSystems+"delivery: {url: 'https://config.test'}\n")
	p.render(0)
	var pointer struct{ Bootcmd [][]string }
	p.check(yaml.Unmarshal([]byte(p.read("out/pointers/ubuntu.yaml")), &pointer))
	command := pointer.Bootcmd[0]
	command[2] = regexp.MustCompile(`/(etc|var|run)/`).ReplaceAllString(command[2], p.dir+"$0")
	command[2] = `curl() { echo fetched >$config.part; }` + "\n" + command[2]
	p.write("run/a", "")
	p.write("etc/cloud/cloud.cfg.d/a", "")
	boot := func(want string) {
		p.check(exec.CommandContext(t.Context(), command[0], command[1:]...).Run())
		if got := p.read(paths.FetchedCloudConfig); got != want {
			t.Errorf("cloud-init finds %q, want %q", got, want)
		}
	}
	boot("fetched\n")
	boot("fetched\n") // the first boot was cut short before its last stage
	const script = "var/lib/cloud/scripts/per-boot/render-forget-config"
	p.check(exec.CommandContext(t.Context(), p.path(script)).Run())
	boot("")
	if p.exists(script) {
		t.Error("the script stays")
	}
}

func TestAReviewLeavesOutMergedPasswords(t *testing.T) {
	key := base64.StdEncoding.EncodeToString([]byte("BEGIN PRIVATE KEY hunter2"))
	p := newMerging(t, merging, `"passwd": {"users": [{"name": "backup", "passwordHash": "hunter2"}]},
"storage": {"files": [
  {"path": "/etc/a", "append": [{"source": "data:;base64,`+key+`"}]},
  {"path": "/etc/b", "contents": {"source": "https://a.test", "httpHeaders": [{"name": "A", "value": "hunter2"}]}}]}`, `
users: [default, {name: backup, passwd: hunter2, plain_text_passwd: hunter2}]
chpasswd: {list: "root:hunter2"}
apt: {proxy: "http://me:hunter2@a.test:3128"}
ubuntu_pro: {token: hunter2}
ssh_keys: {rsa_private: BEGIN PRIVATE KEY hunter2}
write_files: [{path: /etc/a, append: true, content: BEGIN PRIVATE KEY hunter2}]
runcmd: [a && b]
`)
	p.render(0, "--review")
	for name, text := range p.files("out") {
		if strings.Contains(text, "hunter2") || strings.Contains(text, key) {
			t.Errorf("%s shows a secret:\n%s", name, text)
		}
	}
	wantIn(t, p.read("out/machines/flatcar/files"+paths.FirstBoot), `"name": "backup"`, "https://a.test")
	wantIn(t, p.read("out/machines/ubuntu/files"+paths.FirstBoot), `"name": "backup"`, "a && b")
}

func TestAFlagMayNameAMergedFile(t *testing.T) {
	const file = "/etc/kubernetes/pki/kube-apiserver/tokens.csv"
	config := single + "  apiServer: {extraArgs: [--token-auth-file=" + file + "]}\n"
	wantIn(t, newProject(t, config).render(0), "not among the files")
	files := `"storage": {"files": [{"path": "` + file + `", "contents": {"source": "data:,a"}}]}`
	newMerging(t, config+"  merge: {file: a.ign}\n", files, "").render(0, "--strict")
}

func TestTheFirstNodeRendersTheSameMerge(t *testing.T) {
	config := strings.Replace(merging, "{file: a.ign}", "{secretFile: a.ign}", 1) +
		"    kernel: {sysctls: {vm.swappiness: 010}, arguments: [a=1]}\n    shutdownGracePeriod: 90s\n" +
		"    disks: [{device: /dev/vdb, mount: /var/a, wipe: true}]\n" +
		"    files: [{path: /etc/a, contents: a, owner: 5}]\n" +
		"machineDefaults: {shutdownGracePeriod: off, merge: ['#cloud-config', " + mergeOf(`"passwd": {}`)[1:] + "}\n"
	p := newMerging(t, config, `"passwd": {"users": [{"name": "a"}]}`, "packages: [jq]")
	p.render(0)
	p.installed("m0.ign")
	p.run(0, "", "--config", p.path("m0.ign"+paths.Config),
		"--secrets", p.path("out/secrets"), "--out", p.path("again"))
	if differing := changed(p.files("out/machines"), p.files("again/machines")); len(differing) > 0 {
		t.Errorf("the node's own render differs in %v", differing)
	}
}

func TestHostSettingsReachAndRollAManagedPool(t *testing.T) {
	p := newProject(t, "")
	p.write("a.cfg", "#cloud-config\npackages: [jq]")
	render := func(settings string) (template, userData string) {
		p.write("cluster.yaml", onAzure+"pools: [{name: p, "+settings+"}]")
		p.render(0, "--strict")
		var secret corev1.Secret
		p.check(yaml.Unmarshal([]byte(p.read("out/pools/render-pools_secret_demo-p-user-data.yaml")), &secret))
		return p.objects("AzureMachineTemplate")[0].GetName(), string(secret.Data["value"])
	}
	const file = "files: [{path: /etc/a, contents: a"
	user := func(name string) string { return mergeOf(`"passwd": {"users": [{"name": "` + name + `"}]}`) }
	link := func(target string) string {
		return mergeOf(`"storage": {"links": [{"path": "/etc/a", "target": "` + target + `"}]}`)
	}
	seen := map[string]string{}
	for settings, want := range map[string]string{
		"":                         "kubelet.service",
		"kernel: {modules: nfs}":   "/etc/modules-load.d/render.conf",
		"kernel: {arguments: a=1}": `"shouldExist":["a=1"]`,
		"shutdownGracePeriod: 45s": "logind.conf.d",
		file + "}]":                "/etc/a",
		file + ", owner: 5}]":      `"user":{"id":5}`,
		"merge: " + user("a"):      `{"name":"a"}`,
		"merge: " + user("b"):      `{"name":"b"}`,
		"merge: " + link("b"):      `"target":"b"`,
		"merge: " + link("c"):      `"target":"c"`,

		"disks: [{device: /dev/disk/azure/scsi1/lun0, mount: /var/a}]": "var-a.mount",
	} {
		template, userData := render(settings)
		wantIn(t, userData, want)
		if other, isTaken := seen[template]; isTaken {
			t.Errorf("%q and %q share a template", settings, other)
		}
		seen[template] = settings
	}
	_, userData := render("kubelet: {protectKernelDefaults: true}")
	wantIn(t, userData, "99-z-render.conf")
	if template, _ := render("merge: [{secretFile: a.cfg}, " + user("a")[1:]); seen[template] != "merge: "+user("a") {
		t.Error("a config that its OS does not read rolls the pool")
	}
}

// Whatever is merged, an install has to read it back, and then find nothing left to do.
func TestAnyMergeCanBeInstalled(t *testing.T) {
	ignitions := []string{
		`"storage": {"files": [{"path": "/etc/a", "contents": {"source": "data:,a"}}]}`,
		`"storage": {"files": [{"path": "/etc/a", "append": [{"source": "data:,b"}]}, {"path": "/etc/empty"}]}`,
		`"storage": {"links": [{"path": "/etc/a", "target": "b"}, {"path": "/etc/h", "target": "/b", "hard": true}]}`,
		`"storage": {"directories": [{"path": "/etc/d", "user": {"id": 5}}]}`,
		`"systemd": {"units": [{"name": "a.service", "mask": false}, {"name": "b.timer", "enabled": true}]}`,
		`"systemd": {"units": [{"name": "a.service", "mask": true}]}`,
		`"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["` + sshKey + `"]}]}`,
		`"passwd": {"users": [{"name": "core", "groups": ["a"]},
			{"name": "b", "sshAuthorizedKeys": ["b"], "groups": []}]}`,
		`"kernelArguments": {"shouldExist": ["a"], "shouldNotExist": ["splash"]}`,
	}
	clouds := []string{
		"runcmd: [[systemctl, enable, --, a.service], [install, a, b, c, d]]",
		"bootcmd: [[a, b, c, d, e, f, g]]",
		"bootcmd: []\nntp:",
		"ssh_authorized_keys: [" + sshKey + "]",
		"write_files: [{path: /etc/a}, {path: /etc/systemd/system/a.service, content: '[Unit]'}]",
		"write_files: [{path: /etc/a, append: true}, {path: /tmp/a, content: !!binary YQ==}]",
		"apt: {sources: {a: {source: b}}}\nswap: {size: 10000000000}",
		"apt: {sources: {a: {source: c}}}\nmerge_how: list(append)+dict(no_replace,recurse_list)",
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newProject(t, threeSystems+"    kernel: {arguments: [quiet]}\n    merge: [{file: 0.ign}, {file: 1.ign}, "+
			"{file: 2.ign}, {file: 0.cfg}, {file: 1.cfg}, {file: 2.cfg}]\npki: {keyAlgorithm: ecdsa-p256}\n")
		for i := range 3 {
			p.write(fmt.Sprint(i, ".ign"), ignitionWith(ignitions[random.IntN(len(ignitions))]))
			p.write(fmt.Sprint(i, ".cfg"), "#cloud-config\n"+clouds[random.IntN(len(clouds))])
		}
		p.render(0)
		for _, file := range []string{"flatcar.ign", "ubuntu.yaml"} {
			p.installed(file)
			install := []string{"install", "--from", p.path("out/machines/" + file), "--root", p.path(file)}
			p.run(0, "", slices.Concat(install, []string{"--dry-run"})...)
		}
	}
}
