package main

import (
	"os"
	"path/filepath"
	"testing"
)

func write(t *testing.T, root, name, text string) {
	t.Helper()
	name = filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func newModule(t *testing.T) string {
	root := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":             "module example.com/m\n\ngo 1.26\n",
		"go.sum":             "",
		"cmd/render/main.go": "package main\nimport _ \"example.com/m/lib\"\n",
		"lib/lib.go":         "package lib\nimport _ \"embed\"\n//go:embed unit.service\nvar unit string\n",
		"lib/unit.service":   "[Unit]\n",
		"lib/lib_darwin.go":  "package lib\nimport _ \"example.com/m/mac\"\n",
		"mac/mac.go":         "package mac\n",
	} {
		write(t, root, name, text)
	}
	return root
}

func idOf(t *testing.T, root string) string {
	t.Helper()
	id, err := sourceID(root)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestTheIDFollowsWhatGoesIntoTheBinary(t *testing.T) {
	original := idOf(t, newModule(t))
	for _, edit := range []struct {
		name, text string
		counts     bool
	}{
		{"go.mod", "module example.com/m\n\ngo 1.25\n", true},
		{"lib/new.go", "package lib\n", true},
		{"lib/unit.service", "[Service]\n", true},
		{"lib/lib_arm64.go", "package lib\n", true},
		{"mac/mac.go", "package mac // edited\n", true},
		{"lib/lib_test.go", "package lib\n", false},
		{"lib/lib_arm64_test.go", "package lib\n", false},
		{"lib/libtest/fake.go", "package libtest\n", false},
		{"lib/README.md", "# lib\n", false},
	} {
		root := newModule(t)
		write(t, root, edit.name, edit.text)
		if changed := idOf(t, root) != original; changed != edit.counts {
			t.Errorf("an edit of %s changes the id: %v", edit.name, changed)
		}
	}
}

func TestACommandGetsTheSameIDOnAnyPlatform(t *testing.T) {
	t.Chdir(newModule(t))
	want := "-tags=" + idOf(t, ".")
	t.Setenv("GOOS", "darwin")
	t.Setenv("GOARCH", "arm64")
	t.Setenv("GOFLAGS", "-tags=@SOURCE_ID@")
	if err := run([]string{"sh", "-c", `test "$GOFLAGS" = "$0"`, want}); err != nil {
		t.Errorf("GOFLAGS is not %s: %v", want, err)
	}
	if run([]string{"false"}) == nil {
		t.Error("a failed build counts as a success")
	}
}
