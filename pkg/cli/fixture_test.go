package cli_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/vincent-petithory/dataurl"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/cli"
)

const head = "apiVersion: renderer/v1\nkind: ClusterConfig\nname: demo\nkubernetes: \"1.34\"\n"

// Both end inside controlPlane, on line 7 and 14, so that a test can add to it or follow it.
const (
	single = head + `controlPlane:
  nodes:
    - {name: m0, address: 192.0.2.10}
`
	several = head + `api: {endpoint: api.example.com}
pools:
  - name: workers
    nodes: [{name: w0, address: 192.0.2.20}]
  - name: batch
controlPlane:
  nodes:
    - {name: m0, address: 192.0.2.10}
    - {name: m1, address: 192.0.2.11}
    - {name: m2, address: 192.0.2.12}
`
)

// project is a directory that holds cluster.yaml and, once rendered, out/.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T, config string) project {
	p := project{t, t.TempDir()}
	p.write("cluster.yaml", config)
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) write(name, text string) {
	p.t.Helper()
	p.check(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.check(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	p.check(err)
	return string(data)
}

func (p project) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

// run returns standard output and error, the latter with paths relative to the project.
func (p project) run(wantStatus int, stdin string, args ...string) (string, string) {
	p.t.Helper()
	var out, messages bytes.Buffer
	streams := cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &messages}
	if status := cli.Run(p.t.Context(), args, streams); status != wantStatus {
		p.t.Fatalf("render %v: exit status %d, want %d:\n%s", args, status, wantStatus, &messages)
	}
	return out.String(), strings.ReplaceAll(messages.String(), p.dir+"/", "")
}

// render renders into out/, and returns the messages.
func (p project) render(wantStatus int, more ...string) string {
	p.t.Helper()
	args := append([]string{"--config", p.path("cluster.yaml"), "--out", p.path("out")}, more...)
	out, messages := p.run(wantStatus, "", args...)
	if out != "" {
		p.t.Errorf("a render printed to standard output: %q", out)
	}
	return messages
}

// files returns the contents of all files below a directory.
func (p project) files(dir string) map[string]string {
	p.t.Helper()
	files := map[string]string{}
	p.walk(dir, func(name string, info fs.FileInfo) {
		if info.Mode().IsRegular() {
			files[name] = p.read(filepath.Join(dir, name))
		}
	})
	return files
}

func (p project) walk(dir string, visit func(string, fs.FileInfo)) {
	p.t.Helper()
	p.check(fs.WalkDir(os.DirFS(p.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		visit(name, info)
		return nil
	}))
}

// machine returns the files and units of a node config, by path, as Ignition's own parser reads them.
func (p project) machine(name string) map[string]string {
	p.t.Helper()
	config, report, err := ignition.Parse([]byte(p.read("out/machines/" + name + ".ign")))
	if err != nil || len(report.Entries) > 0 {
		p.t.Fatalf("%s.ign: %v\n%s", name, err, report)
	}
	files := map[string]string{}
	for _, file := range config.Storage.Files {
		contents, err := dataurl.DecodeString(*file.Contents.Source)
		p.check(err)
		files[file.Path] = string(contents.Data)
	}
	for _, unit := range config.Systemd.Units {
		if unit.Contents != nil {
			files[unit.Name] = *unit.Contents
		}
		for _, dropin := range unit.Dropins {
			files[unit.Name+".d/"+dropin.Name] = *dropin.Contents
		}
	}
	return files
}

// anyMachine is like machine, for a file of machines/ that is an Ignition config or a cloud-config.
// A cloud-config may have only keys of cloud-init's schema.
func (p project) anyMachine(file string) map[string]string {
	p.t.Helper()
	if name, isIgnition := strings.CutSuffix(file, ".ign"); isIgnition {
		return p.machine(name)
	}
	var config struct {
		Hostname, FQDN string
		UseFQDN        bool     `json:"prefer_fqdn_over_hostname"`
		Keys           []string `json:"ssh_authorized_keys"`
		Runcmd         [][]string
		Files          []struct {
			Path, Permissions, Encoding string
			Content                     []byte
			Defer                       bool
		} `json:"write_files"`
	}
	p.check(yaml.UnmarshalStrict([]byte(p.read("out/machines/"+file)), &config))
	files := map[string]string{}
	for _, f := range config.Files {
		files[strings.TrimPrefix(f.Path, "/etc/systemd/system/")] = string(f.Content)
	}
	return files
}

// pod reads a static pod, or the pod of a DaemonSet.
func (p project) pod(text string) corev1.PodSpec {
	p.t.Helper()
	if strings.Contains(text, "\nkind: DaemonSet\n") {
		var set appsv1.DaemonSet
		p.check(yaml.UnmarshalStrict([]byte(text), &set))
		return set.Spec.Template.Spec
	}
	var pod corev1.Pod
	p.check(yaml.UnmarshalStrict([]byte(text), &pod))
	return pod.Spec
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// changed returns the paths at which two sets of files differ.
func changed(before, after map[string]string) []string {
	var names []string
	for _, pair := range [][2]map[string]string{{before, after}, {after, before}} {
		for name, text := range pair[0] {
			if other, ok := pair[1][name]; !ok || other != text {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
