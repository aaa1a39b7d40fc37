package overlay

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func TestLoadAndLoadAgainFromUsed(t *testing.T) {
	const bom = "\ufeff{\"apiVersion\": \"v1\",\r\n\"kind\": \"Namespace\", \"metadata\": {\"name\": \"apps\"}}\r\n"
	dir := files{
		"a.json":            bom,
		"z/deep/b.yml":      configMap("b"),
		"README.md":         "{",
		".b.yaml.swp":       "{",
		".git/c.yaml":       "{",
		"app/unlisted.yaml": "{",
		"app/kustomization.yaml": `namespace: web
namePrefix: my-
resources: [pod.yaml, local.yaml]
configMapGenerator: [{name: settings, literals: [a=b]}]
patches: [{target: {name: local}, patch: '[{op: add, path: /data, value: {}}]'}]`,
		"app/pod.yaml": "\n{apiVersion: v1, kind: Pod, metadata: {name: p}, " +
			"spec: {volumes: [{name: v, configMap: {name: settings}}]}}",
		"app/local.yaml": "{apiVersion: v1, kind: ConfigMap, " +
			"metadata: {name: local, annotations: {config.kubernetes.io/local-config: 'true'}}}",
	}.dir()
	got, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"Namespace apps @ prod/a.json:1",
		"Pod web/my-p @ prod/app/pod.yaml:2",
		"ConfigMap web/my-settings-4h2mbtbbt6 @ prod/app/kustomization.yaml:4",
		"ConfigMap apps/b @ prod/z/deep/b.yml:1",
	}
	if diff := cmp.Diff(want, origins(got)); diff != "" {
		t.Error(diff)
	}
	carried := files{}
	for name, text := range dir.Used() {
		carried[name] = string(text)
	}
	wantUsed := []string{"a.json", "app/kustomization.yaml", "app/local.yaml", "app/pod.yaml", "z/deep/b.yml"}
	if diff := cmp.Diff(wantUsed, slices.Sorted(maps.Keys(carried))); diff != "" || carried["a.json"] != bom {
		t.Errorf("%s%q", diff, carried["a.json"])
	}
	again, err := Load(carried.dir())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(yamlOf(t, got...), yamlOf(t, again...)); diff != "" {
		t.Error(diff)
	}
}

func TestLoadDiagnostics(t *testing.T) {
	_, err := Load(files{"README.md": "", "empty.yaml": "# nothing"}.dir())
	wantDiagnostics(t, err, "prod holds no Kubernetes object")
	_, err = Load(files{"a.yaml": "\n- a", "b/kustomization.yaml": component}.dir())
	wantDiagnostics(t, err, "prod/a.yaml:2 found a list", "prod/b/kustomization.yaml:2 must be a Kustomization")
}

func TestLoadFile(t *testing.T) {
	dir := files{"cni.yaml": configMap("a"), "other.yaml": "{"}.dir()
	got, err := LoadFile(dir, "./cni.yaml")
	if diff := cmp.Diff([]string{"ConfigMap apps/a @ prod/cni.yaml:1"}, origins(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
	_, err = LoadFile(dir, "cni.yml")
	wantDiagnostics(t, err, "prod/cni.yml does not exist; did you mean cni.yaml?")
	if used := dir.Used(); len(used) != 1 {
		t.Errorf("read %q", used)
	}
}

func TestSymbolicLinks(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "prod")
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(outside, "a.yaml"), []byte(configMap("outside")), 0o600),
		os.WriteFile(filepath.Join(dir, "real.txt"), []byte(configMap("inside")), 0o600),
		os.Symlink("real.txt", filepath.Join(dir, "inside.yaml")),
		os.Symlink("loop.yaml", filepath.Join(dir, "loop.yaml")),
		os.Symlink("../a.yaml", filepath.Join(dir, "outside.yaml")),
	); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	_, err = Load(NewDir("prod", root.FS()))
	wantDiagnostics(t, err, "prod/loop.yaml loop of symbolic links", "prod/outside.yaml leaves prod")
}

type locked struct {
	fs.FS
	name string
}

func (l locked) Open(name string) (fs.File, error) {
	if name == l.name {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.FS.Open(name)
}

func TestAnUnreadableFileIsNotBadInput(t *testing.T) {
	fsys := files{"kustomization.yaml": component + "resources: [a.yaml, missing.yaml]", "a.yaml": ""}.dir().fsys
	for _, name := range []string{".", "kustomization.yaml", "a.yaml"} {
		_, err := Apply(nil, NewDir("prod", locked{fsys, name}))
		if _, isDiagnostic := diag.As(err); isDiagnostic || !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
