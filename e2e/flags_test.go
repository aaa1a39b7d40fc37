package e2e

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

var update = flag.Bool("update", false, "rewrite the flag tables")

// tabled are the supported minors, after the older ones that conda-forge has. Those tell when a flag was removed.
var tabled = append([]tools.Release{
	{Kubernetes: "1.21.2"}, {Kubernetes: "1.22.4"}, {Kubernetes: "1.23.6"}, {Kubernetes: "1.24.3"},
	{Kubernetes: "1.25.3"}, {Kubernetes: "1.29.4"}, {Kubernetes: "1.30.3"}, {Kubernetes: "1.31.4"},
	{Kubernetes: "1.32.3"},
}, tools.Supported...)

const (
	supportedFrom = "1.33"
	gatesFrom     = "1.29" // older programs do not report their gates
)

// option is a name and its kind. release.Options reads the table.
type option struct{ kind, name string }

// table is the options of one program, over the versions that have been read so far, oldest first.
type table struct {
	versions []string
	in       map[option][]string
	types    map[string]string
}

// TestFlagTables compares manifests/options with the real programs. With -update it rewrites the tables.
func TestFlagTables(t *testing.T) {
	tools.Debian(t, "iproute2")
	types := map[string]string{}
	for _, release := range tabled {
		release.Program(t, "kubelet")
		if minor(release.Kubernetes) >= supportedFrom {
			release.Program(t, "etcd")
			version := strings.Replace(release.Kubernetes, "1.34.3", "1.34.4", 1)
			module := "k8s.io/kubelet@v0" + strings.TrimPrefix(version, "1")
			types[release.Kubernetes] = tools.Module(t, module) + "/config/v1beta1/types.go"
		}
	}
	if *update {
		t.Setenv("RENDER_LAB_UPDATE", "1")
	}
	if !sandbox.Enter(t) {
		return
	}
	tables := map[string]*table{}
	for _, name := range append(plane, "kubelet", "etcd") {
		tables[name] = &table{in: map[option][]string{}, types: map[string]string{}}
	}
	for _, release := range tabled {
		version := minor(release.Kubernetes)
		var hidden map[string]string
		if version >= gatesFrom {
			hidden = hiddenGates(t, release.Program(t, "kube-scheduler"))
		}
		for _, name := range append(plane, "kubelet") {
			tables[name].read(t, release.Program(t, name), version, version >= gatesFrom)
			for gate, locked := range hidden {
				tables[name].add(option{"gate", gate}, version+locked)
			}
		}
		if version < supportedFrom {
			continue
		}
		source, err := os.ReadFile(types[release.Kubernetes])
		tools.Check(t, err)
		fields := regexp.MustCompile(`(?s)type KubeletConfiguration struct.*?\n}`).FindString(string(source))
		for _, key := range matches(`json:"(\w+)`, fields) {
			tables["kubelet"].add(option{"setting", key}, version)
		}
		if !slices.Contains(tables["etcd"].versions, minor(release.Etcd)) {
			tables["etcd"].read(t, release.Program(t, "etcd"), minor(release.Etcd), true)
		}
	}
	for name, table := range tables {
		file := "../manifests/options/" + name + ".tsv"
		if os.Getenv("RENDER_LAB_UPDATE") != "" {
			rendered.Write(t, file, []byte(table.String()), 0o644)
		}
		if have, _ := os.ReadFile(file); string(have) != table.String() {
			t.Errorf("%s is out of date; run `make options`:\n%s", file, cmp.Diff(string(have), table.String()))
		}
	}
}

func minor(version string) string { return version[:strings.LastIndexByte(version, '.')] }

func matches(pattern, text string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func outputOf(program string, args ...string) string {
	output, _ := exec.Command(program, args...).CombinedOutput() // a refusal is an answer too
	return string(output)
}

func (tb *table) add(o option, version string) {
	isThisVersion := func(item string) bool { return strings.HasPrefix(version, strings.Split(item, "=")[0]) }
	if !slices.ContainsFunc(tb.in[o], isThisVersion) {
		tb.in[o] = append(tb.in[o], version)
	}
}

var (
	pflagLine = regexp.MustCompile(`(?m)^  (?:-\w, |    )(--[\w.-]+)(?: (\S+))?(?:  |$)`)
	etcdLine  = regexp.MustCompile(`(?m)^  (--[\w.-]+)`)
)

func (tb *table) read(t *testing.T, program, version string, withGates bool) {
	help := outputOf(program, "--help")
	if strings.HasSuffix(program, "etcd") {
		for _, match := range etcdLine.FindAllStringSubmatch(help, -1) {
			tb.add(option{"flag", match[1]}, version)
			tb.types[match[1]] = etcdType(program, match[1])
		}
	} else {
		for _, match := range pflagLine.FindAllStringSubmatch(help, -1) {
			name := strings.ReplaceAll(match[1], "_", "-")
			tb.add(option{"flag", name}, version)
			tb.types[name] = match[2]
			if match[2] == "" { // pflag names every type but this one
				tb.types[name] = "bool"
			}
		}
	}
	hasFlag := func(name string) bool { return slices.Contains(tb.in[option{"flag", name}], version) }
	if !slices.ContainsFunc([]string{"--config", "--cert-file", "--secure-port"}, hasFlag) {
		t.Fatalf("the help of %s was not understood:\n%s", program, help)
	}
	// A flag that has left the help may only be hidden.
	for o, versions := range tb.in {
		leftHelp := len(tb.versions) > 0 && versions[len(versions)-1] == tb.versions[len(tb.versions)-1]
		if o.kind != "flag" || !leftHelp {
			continue
		}
		answer := outputOf(program, o.name+"=1", "--help")
		if !strings.Contains(answer, "unknown flag") && !strings.Contains(answer, "not defined: -") {
			tb.add(o, version)
		}
	}
	if withGates {
		for _, gate := range matches(`\b([A-Z]\w+)=true\|false`, help) {
			tb.add(option{"gate", gate}, version)
		}
	}
	for _, list := range matches(`list of admission plugins: ([\w, ]+)`, help) {
		for plugin := range strings.SplitSeq(list, ", ") {
			tb.add(option{"plugin", plugin}, version)
		}
	}
	tb.versions = append(tb.versions, version)
}

// etcdType tries values on a flag, since etcd's help names no types.
func etcdType(etcd, flag string) string {
	takes := func(value string) bool {
		return strings.Contains(outputOf(etcd, flag+"="+value, "--version"), "etcd Version")
	}
	if flag == "--version" || flag == "--help" {
		return "bool"
	}
	for _, probe := range []struct{ value, valueType string }{
		{"x", "string"}, {"true", "bool"}, {"1s", "duration"}, {"1.5", "float"}, {"-2", "int"}, {"2", "uint"},
	} {
		if takes(probe.value) {
			return probe.valueType
		}
	}
	return "string"
}

// hiddenGates returns the finished and deprecated gates, which no help lists.
// Each has "", or "=" and the value that it is locked to.
func hiddenGates(t *testing.T, scheduler string) map[string]string {
	server := exec.Command(scheduler, "--master=http://127.0.0.1:1", "--leader-elect=false",
		"--bind-address=127.0.0.1", "--authorization-always-allow-paths=/metrics")
	tools.Check(t, server.Start())
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	var metrics []byte
	eventually(t, time.Minute, scheduler+" reports its gates", func() error {
		response, err := client.Get("https://127.0.0.1:10259/metrics")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		metrics, _ = io.ReadAll(response.Body)
		return contains(string(metrics), "kubernetes_feature_enabled{")
	})
	gates := map[string]string{}
	gateMetric := regexp.MustCompile(`feature_enabled\{name="(\w+)",stage="(?:|DEPRECATED)"} (\d)`)
	for _, match := range gateMetric.FindAllStringSubmatch(string(metrics), -1) {
		name := match[1]
		on := match[2] == "1"
		gates[name] = ""
		answer := outputOf(scheduler, fmt.Sprintf("--feature-gates=%s=%t", name, !on), "--config=/no/such/file")
		if strings.Contains(answer, "is locked") {
			gates[name] = fmt.Sprint("=", on)
		}
	}
	return gates
}

func (tb *table) String() string {
	lines := map[string]bool{}
	for o, versions := range tb.in {
		lines[fmt.Sprintf("%s\t%s\t%s\t%s\n", o.kind, o.name, tb.types[o.name], strings.Join(versions, " "))] = true
	}
	return "# Written by `make options`: kind, name, type, and the versions that have it.\n" +
		"versions\t\t\t" + strings.Join(tb.versions, " ") + "\n" +
		strings.Join(slices.Sorted(maps.Keys(lines)), "")
}
