//go:build unix

package durable

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lockNewDir(t *testing.T) *Dir {
	d, err := Lock(t.Context(), t.TempDir(), func() {})
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

func write(t *testing.T, d *Dir, files asset.Set) {
	t.Helper()
	check(t, d.Stage(files, 0o755))
	check(t, d.Publish(files.Paths()))
	check(t, d.Discard())
}

func TestManyFilesArriveWithTheirModesAndChangeOneAtATime(t *testing.T) {
	for _, umask := range []int{0o022, 0o077} {
		defer syscall.Umask(syscall.Umask(umask))
		d := lockNewDir(t)
		write(t, d, asset.Set{"top/n0/own": {Data: []byte("earlier")}})
		files := asset.Set{}
		for i := range bulkFrom + 1 {
			files[fmt.Sprintf("top/n%d/etc/%d", i/10, i%10)] = asset.File{Data: fmt.Append(nil, i%7)}
		}
		files["top/n0/own"] = asset.File{Data: []byte("later")}
		write(t, d, files)
		files["top/n1/etc/1"] = asset.File{Data: []byte("only this one")}
		write(t, d, asset.Set{"top/n1/etc/1": files["top/n1/etc/1"]})

		found, err := d.ReadFiles(append(files.Paths(), "top/n0", "top/none/a"))
		check(t, err)
		if diff := cmp.Diff(files, found); diff != "" {
			t.Error(diff)
		}
		check(t, fs.WalkDir(d.FS(), "top", func(name string, entry fs.DirEntry, err error) error {
			check(t, err)
			info, err := entry.Info()
			if err == nil && info.Mode() != 0o644 && info.Mode() != fs.ModeDir|0o755 {
				t.Errorf("under the umask %o, %s has the mode %s", umask, name, info.Mode())
			}
			return err
		}))
	}
}

func TestAWalkFollowsNoLink(t *testing.T) {
	d := lockNewDir(t)
	write(t, d, asset.Set{"top/a/b/c": {Data: []byte("one")}, "top/d": {Data: []byte("two")}})
	check(t, os.Symlink("b", filepath.Join(d.Name(), "top/a/link")))
	found, err := Walk(d, "top", func(entry Entry) (string, error) {
		if !entry.Mode.IsRegular() {
			return entry.Path, nil
		}
		data, err := entry.Read()
		return entry.Path + "=" + string(data), err
	})
	check(t, err)
	slices.Sort(found)
	if want := []string{"top/a/b/c=one", "top/a/link", "top/d=two"}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
}
