package golden

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/renderer/renderer/pkg/cli"
)

// run returns all that a command printed.
func run(t *testing.T, args ...string) string {
	t.Helper()
	var messages bytes.Buffer
	if status := cli.Run(t.Context(), args, cli.Streams{Out: &messages, Err: &messages}); status != 0 {
		t.Fatalf("%v: exit status %d:\n%s", args, status, &messages)
	}
	return messages.String()
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	matches, err := filepath.Glob(pattern)
	if err != nil || len(matches) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return matches
}

func read(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatalf("%v; run `make golden`", err)
	}
	return files
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
