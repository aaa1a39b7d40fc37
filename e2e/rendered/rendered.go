// Package rendered renders a config with the real binary, and reads the output as its consumers do.
package rendered

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// Output is an output directory, and the directory of the config that it came from.
type Output struct{ Dir, Source string }

// Render writes the files, of which one is cluster.yaml, and renders them.
func Render(t testing.TB, files map[string]string) Output {
	t.Helper()
	return RenderWith(t, tools.Renderer(t), files)
}

// RenderWith is Render by another binary.
func RenderWith(t testing.TB, renderer string, files map[string]string) Output {
	t.Helper()
	output := Output{Dir: filepath.Join(t.TempDir(), "assets"), Source: t.TempDir()}
	for name, text := range files {
		Write(t, filepath.Join(output.Source, name), []byte(text), 0o644)
	}
	sandbox.Run(t, renderer, "--config", filepath.Join(output.Source, "cluster.yaml"), "--out", output.Dir)
	return output
}

// Path returns the path of a file in the output.
func (tr Output) Path(name string) string { return filepath.Join(tr.Dir, name) }

// Read returns a file of the output.
func (tr Output) Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(tr.Path(name))
	tools.Check(t, err)
	return data
}

// Unpack returns a new directory that holds the files and units of one machine's Ignition config.
func (tr Output) Unpack(t testing.TB, machine string) string {
	t.Helper()
	config, report, err := ignition.Parse(tr.Read(t, "machines/"+machine+".ign"))
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("Ignition's parser on %s: %v\n%s", machine, err, report)
	}
	root := t.TempDir()
	for _, dir := range config.Storage.Directories {
		tools.Check(t, os.MkdirAll(filepath.Join(root, dir.Path), fs.FileMode(*dir.Mode)))
	}
	for _, file := range config.Storage.Files {
		Write(t, filepath.Join(root, file.Path), decode(t, file.Contents), fs.FileMode(*file.Mode))
	}
	for _, unit := range config.Systemd.Units {
		if unit.Contents != nil {
			Write(t, filepath.Join(root, "etc/systemd/system", unit.Name), []byte(*unit.Contents), 0o644)
		}
	}
	return root
}

func decode(t testing.TB, contents types.Resource) []byte {
	url, err := dataurl.DecodeString(*contents.Source)
	tools.Check(t, err)
	if contents.Compression == nil || *contents.Compression == "" {
		return url.Data
	}
	reader, err := gzip.NewReader(bytes.NewReader(url.Data))
	tools.Check(t, err)
	data, err := io.ReadAll(reader)
	tools.Check(t, err)
	return data
}

// Write writes a file, and the directories above it.
func Write(t testing.TB, path string, data []byte, mode fs.FileMode) {
	t.Helper()
	tools.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	tools.Check(t, os.WriteFile(path, data, mode))
}

// Files returns all the files below a directory, by relative path.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	tools.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}
