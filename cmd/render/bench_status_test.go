package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/vincent-petithory/dataurl"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// slowSSH takes 100 ms, and then gives the answer that is stored for its host.
const slowSSH = `#!/bin/sh
shift $(($# - 2))
sleep 0.1
exec cat "${0%/*}/$1"
`

// BenchmarkStatus times `render status` on a healthy cluster of 1,000 machines. Its CPU time includes the stand-ins'.
func BenchmarkStatus(b *testing.B) {
	binary := build(b)
	out := filepath.Join(b.TempDir(), "out")
	config := strings.Replace(manyNodes(997, "[]"), "controlPlane:", "controlPlane:\n  hosting: static", 1)
	mustRun(b, exec.Command(binary, "--config", writeConfig(b, config), "--out", out))
	version := must(exec.Command(binary, "version").Output())

	answers := b.TempDir()
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(answers, name), data, 0o755); err != nil {
			b.Fatal(err)
		}
	}
	write("ssh", []byte(slowSSH))
	var nodes corev1.NodeList
	for _, name := range must(filepath.Glob(filepath.Join(out, "machines/*.ign"))) {
		if m := readMachine(name); len(m.Addresses) > 0 {
			write(m.Addresses[0], m.answer(version))
			nodes.Items = append(nodes.Items, m.node())
		}
	}
	api := startAPI(b, out, nodes)
	status := func() *exec.Cmd {
		command := exec.Command(binary, "status", "--assets", out, "--server", api.Listener.Addr().String())
		command.Env = append(os.Environ(), "PATH="+answers+":"+os.Getenv("PATH"),
			"HTTPS_PROXY="+api.proxy.URL, "NO_PROXY=", "no_proxy=")
		return command
	}
	// Only the program can work out the revision that a healthy cluster has.
	behind, _ := status().Output()
	api.revision.Store(new(string(regexp.MustCompile(`this output at (\w+)`).FindSubmatch(behind)[1])))

	var cpu time.Duration
	var peak float64
	for b.Loop() {
		command := status()
		text, err := command.CombinedOutput()
		if err != nil || bytes.Count(text, []byte("  ok\n")) != 1000 {
			b.Fatalf("%v\n%.2000s\n%s", err, text, text[max(0, len(text)-2000):])
		}
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		peak = max(peak, peakMiB(command))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(peak, "peak-MiB")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fakeAPI is an API server on loopback, and a proxy that refuses the requests to the nodes' own addresses.
type fakeAPI struct {
	*httptest.Server
	proxy    *httptest.Server
	revision atomic.Pointer[string]
}

func startAPI(b *testing.B, out string, nodes corev1.NodeList) *fakeAPI {
	var record corev1.ConfigMap
	manifest := must(filepath.Glob(filepath.Join(out, "manifests/*configmap_cluster-config.yaml")))[0]
	decode(must(os.ReadFile(manifest)), &record)
	record.Data["bootstrapped"] = "true"
	list := must(json.Marshal(nodes))
	api := &fakeAPI{proxy: httptest.NewServer(http.NotFoundHandler())}
	api.revision.Store(new("none"))
	api.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body := list
		if path.Base(r.URL.Path) != "nodes" {
			live := record.DeepCopy()
			live.Data["revision"] = *api.revision.Load()
			body = must(json.Marshal(live))
		}
		_, _ = w.Write(body) // status says if it is cut short
	}))
	stem := filepath.Join(out, "tls/kube-apiserver/apiserver")
	api.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(stem+".crt", stem+".key"))}}
	api.StartTLS()
	b.Cleanup(api.Close)
	b.Cleanup(api.proxy.Close)
	return api
}

func decode[T any](text []byte, value *T) {
	if err := yaml.Unmarshal(text, value); err != nil {
		panic(err)
	}
}

// healthyMachine is one that has its config installed.
type healthyMachine struct {
	Name      string
	Addresses []string
	Etcd      bool

	files map[string][]byte
	modes map[string]int
	units []string
	key   string
}

func readMachine(file string) healthyMachine {
	config, _, err := ignition.Parse(must(os.ReadFile(file)))
	m := healthyMachine{files: map[string][]byte{}, modes: map[string]int{}, units: []string{"containerd.service"}}
	for _, f := range must(config, err).Storage.Files {
		m.files[f.Path] = must(dataurl.DecodeString(*f.Contents.Source)).Data
		m.modes[f.Path] = *f.Mode
	}
	addUnit := func(name string, contents *string) {
		if contents != nil {
			m.files["/etc/systemd/system/"+name] = []byte(*contents)
			m.modes["/etc/systemd/system/"+name] = 0o644
		}
	}
	for _, unit := range config.Systemd.Units {
		m.units = append(m.units, unit.Name)
		addUnit(unit.Name, unit.Contents)
		for _, dropin := range unit.Dropins {
			addUnit(unit.Name+".d/"+dropin.Name, dropin.Contents)
		}
	}
	m.key = string(config.Passwd.Users[0].SSHAuthorizedKeys[0])
	decode(m.files["/etc/render/node.yaml"], &m)
	return m
}

// node has as many images as a kubelet reports at most, since those are most of a real Node.
func (m healthyMachine) node() corev1.Node {
	var node corev1.Node
	node.Name = m.Name
	node.Labels = map[string]string{}
	labels := regexp.MustCompile(`--node-labels=(\S+)`).FindSubmatch(m.files["/etc/systemd/system/kubelet.service"])
	for label := range strings.SplitSeq(string(labels[1]), ",") {
		key, value, _ := strings.Cut(label, "=")
		node.Labels[key] = value
	}
	var kubelet struct{ RegisterWithTaints []corev1.Taint }
	decode(m.files["/etc/kubernetes/kubelet.yaml"], &kubelet)
	node.Spec.Taints = kubelet.RegisterWithTaints
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	image := corev1.ContainerImage{Names: []string{fmt.Sprintf("example.com/app@sha256:%064d", 0), "example.com/app:1"}}
	node.Status.Images = slices.Repeat([]corev1.ContainerImage{image}, 50)
	return node
}

// answer is what survey's probe.sh would print. It sends every file, which is more than a real machine does.
func (m healthyMachine) answer(version []byte) []byte {
	var modes, digests, units, receipt, files bytes.Buffer
	archive := tar.NewWriter(&files)
	send := func(name string, data []byte) {
		_ = archive.WriteHeader(&tar.Header{Name: "." + name, Size: int64(len(data))}) // a buffer takes everything
		must(archive.Write(data))
	}
	receipt.WriteString("files:\n")
	for name, data := range m.files {
		sum := sha256.Sum256(data)
		fmt.Fprintf(&modes, "%x .%s\x00", 0o100000|m.modes[name], name)
		fmt.Fprintf(&digests, "%x  .%s\x00", sum, name)
		fmt.Fprintf(&receipt, "  %s:\n    rendered: %x\n    written: %[2]x\n", name, sum)
		send(name, data)
	}
	send("/var/lib/render/install/receipt.yaml", receipt.Bytes())
	send("/etc/passwd", []byte("core:x:500:500::/home/core:/bin/bash\n"))
	send("/home/core/.ssh/authorized_keys", []byte(m.key))
	_ = archive.Close()
	for _, name := range m.units {
		fmt.Fprintf(&units, "Id=%s\nActiveState=active\nSubState=running\n\n", name)
	}

	text := []byte("\n== begin\n")
	section := func(name string, data []byte) {
		text = fmt.Appendf(text, "== %s\n%s\n", name, base64.StdEncoding.EncodeToString(data))
	}
	section("machine", []byte("x86_64"))
	section("modes", modes.Bytes())
	section("digests", digests.Bytes())
	section("files", files.Bytes())
	section("units", units.Bytes())
	section("journal kubelet.service", bytes.Repeat([]byte(strings.Repeat("a line ", 40)+"\n"), 12))
	if m.Etcd {
		section("version", version)
		section("health etcd", []byte(`{"health": "true"}`))
		for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			section("health "+program, []byte("ok"))
		}
	}
	return append(text, "== end\n"...)
}
