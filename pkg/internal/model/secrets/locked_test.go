package secrets

import (
	"archive/tar"
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKeys(t *testing.T) *agefile.Keyring {
	key, err := age.GenerateX25519Identity()
	succeed(t, err)
	keys := &agefile.Keyring{}
	succeed(t, keys.Add("key", []byte(key.String())))
	return keys
}

func setOf(texts map[string]string) asset.Set {
	files := asset.Set{}
	for name, text := range texts {
		files[name] = asset.File{Data: []byte(text)}
	}
	return files
}

func replaceFiles(t *testing.T, l Location, texts map[string]string) error {
	store, err := l.Lock(t.Context(), nil)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.Replace(setOf(texts))
}

// textsIn leaves out the list of recipients.
func textsIn(t *testing.T, l Location) map[string]string {
	t.Helper()
	store, err := l.Open(t.Context())
	succeed(t, err)
	defer store.Close()
	files, err := store.Files()
	succeed(t, err)
	texts := map[string]string{}
	for name, file := range files {
		texts[name] = string(file.Data)
	}
	delete(texts, recipientsFile)
	return texts
}

func bothKinds(t *testing.T) []Location {
	dir := t.TempDir()
	return []Location{{Path: dir + "/plain"}, {Path: dir + "/store.age", Keys: newKeys(t)}}
}

func editAtRandom(random *rand.Rand, files map[string]string) {
	names := []string{
		"roots/current/ca.key", "roots/next/ca.key", "roots/retired/1/encryption.key", "roots/phase.json",
		"leaves/admin.crt", "leaves/nodes/m0/kubelet.key", "history.json", ".gitignore",
		"notes/\u00e9t\u00e9 " + strings.Repeat("long", 40),
	}
	for range random.IntN(3) {
		name := names[random.IntN(len(names))]
		files[name] = strings.Repeat("\x00\r\n\xff", random.IntN(3)*random.IntN(200))
		if random.IntN(3) == 0 {
			delete(files, name)
		}
	}
}

// After any edits, by any of a changing team, both kinds of store hold what was last written, the encrypted one opens
// for exactly its recipients, and its bytes have changed only with its contents or its recipients.
func TestAnyEditsByAnyTeam(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 16))
		kinds := bothKinds(t)
		plain, encrypted := kinds[0], kinds[1]
		team := []*agefile.Keyring{encrypted.Keys, newKeys(t), newKeys(t)}
		readers := uint(1) // a bit for each of the team
		files := map[string]string{formatFile: "1\n"}
		succeed(t, replaceFiles(t, encrypted, files))
		for step := range 25 {
			next := maps.Clone(files)
			editAtRandom(random, next)
			writer := random.IntN(len(team))
			nextReaders := readers
			attempt := Location{Path: encrypted.Path, Keys: team[writer], AllowLockout: random.IntN(2) == 0}
			if random.IntN(2) == 0 {
				nextReaders = 1 + random.UintN(7)
				for i, member := range team {
					if nextReaders&(1<<i) != 0 {
						attempt.Recipients = attempt.Recipients.With(member.Own()...)
					}
				}
			}
			before, _ := os.ReadFile(encrypted.Path)
			err := replaceFiles(t, attempt, next)
			after, _ := os.ReadFile(encrypted.Path)

			staysIn := nextReaders&(1<<writer) != 0
			mayWrite := readers&(1<<writer) != 0 && (staysIn || attempt.AllowLockout)
			shouldChange := mayWrite && (nextReaders != readers || !maps.Equal(files, next))
			if _, refused := diag.As(err); refused == mayWrite || bytes.Equal(before, after) == shouldChange {
				t.Fatalf("seed %d, step %d: may write: %t; should change: %t; got %v", seed, step, mayWrite, shouldChange, err)
			}
			if mayWrite {
				succeed(t, err)
				files, readers = next, nextReaders
			}
			succeed(t, replaceFiles(t, plain, files))
			holders := []Location{plain}
			for i, member := range team {
				if readers&(1<<i) != 0 {
					holders = append(holders, Location{Path: encrypted.Path, Keys: member})
				} else if _, err := member.Decrypt("", after); err == nil {
					t.Fatalf("seed %d, step %d: member %d can still read", seed, step, i)
				}
			}
			for _, holder := range holders {
				if diff := cmp.Diff(files, textsIn(t, holder)); diff != "" {
					t.Fatalf("seed %d, step %d, %s:\n%s", seed, step, holder.Path, diff)
				}
			}
		}
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	for _, l := range bothKinds(t) {
		want := map[string]string{formatFile: "1\n"}
		succeed(t, replaceFiles(t, l, want))
		var writers sync.WaitGroup
		for i := range 8 {
			name := fmt.Sprint("roots/next/", i)
			want[name] = name
			writers.Go(func() {
				if err := addFile(t, l, name); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if diff := cmp.Diff(want, textsIn(t, l)); diff != "" {
			t.Error(diff)
		}
	}
}

func addFile(t *testing.T, l Location, name string) error {
	store, err := l.Open(t.Context())
	if err != nil {
		return err
	}
	defer store.Close()
	files, err := store.Files()
	if err != nil {
		return err
	}
	files[name] = asset.File{Data: []byte(name)}
	return store.Replace(files)
}

func layOut(t *testing.T, dir string, texts map[string]string) {
	for name, text := range texts {
		succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func TestAKillLeavesTheOldRootsOrTheNew(t *testing.T) {
	old := map[string]string{"roots/format": "1", "roots/current/a": "old"}
	next := map[string]string{"roots/format": "2", "roots/next/a": "new"}
	staged := map[string]string{".render-staging/.render-roots/format": "2"}
	waiting := map[string]string{".render-roots/format": "2", ".render-roots/next/a": "new"}
	for name, test := range map[string]struct{ left, beside, want map[string]string }{
		"while staging":          {old, staged, old},
		"once they are whole":    {old, waiting, next},
		"while removing":         {map[string]string{"roots/current/a": "old"}, waiting, next},
		"before the last rename": {nil, waiting, next},
	} {
		l := Location{Path: t.TempDir()}
		layOut(t, l.Path, test.left)
		layOut(t, l.Path, test.beside)
		stored, err := readDir(l.Path)
		succeed(t, err)
		if diff := cmp.Diff(test.want, textsIn(t, l)) + cmp.Diff(setOf(test.want), stored.files); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		succeed(t, replaceFiles(t, l, test.want))
		if entries, _ := os.ReadDir(l.Path); len(entries) != 1 || !maps.Equal(textsIn(t, l), test.want) {
			t.Errorf("%s: the next run leaves %v", name, entries)
		}
	}
}

func TestLinksAreFollowedAndNeverReplaced(t *testing.T) {
	want := map[string]string{formatFile: "1"}
	mount := Location{Path: t.TempDir()}
	layOut(t, mount.Path+"/..2027", want)
	for link, target := range map[string]string{"..data": "..2027", "roots": "..data/roots", "loop": "."} {
		succeed(t, os.Symlink(target, filepath.Join(mount.Path, link)))
	}
	if diff := cmp.Diff(want, textsIn(t, mount)); diff != "" {
		t.Error(diff)
	}
	if err := addFile(t, mount, "roots/a"); err == nil || !strings.Contains(err.Error(), "this is a link") {
		t.Errorf("got %v", err)
	}

	file := bothKinds(t)[1]
	succeed(t, replaceFiles(t, file, want))
	link := Location{Path: t.TempDir() + "/link.age", Keys: file.Keys}
	succeed(t, os.Symlink(file.Path, link.Path))
	succeed(t, addFile(t, link, "a"))
	if textsIn(t, file)["a"] != "a" {
		t.Error("the link's target is as it was")
	}
}

func TestAStoreThatGitHasChangedMeanwhileIsKept(t *testing.T) {
	l := bothKinds(t)[1]
	succeed(t, replaceFiles(t, l, map[string]string{formatFile: "1"}))
	store, err := l.Open(t.Context())
	succeed(t, err)
	defer store.Close()
	succeed(t, os.WriteFile(l.Path, []byte("pulled"), 0o600))
	err = store.Replace(setOf(map[string]string{formatFile: "2"}))
	if now, _ := os.ReadFile(l.Path); err == nil || string(now) != "pulled" {
		t.Errorf("got %v, and the file %q", err, now)
	}
}

func TestGitSeesNothingOfAKilledWrite(t *testing.T) {
	l := bothKinds(t)[1]
	store, err := l.Lock(t.Context(), nil)
	succeed(t, err)
	defer store.Close()
	succeed(t, store.medium.stage(edit{write: setOf(map[string]string{formatFile: "1"})}))
	git := exec.Command("sh", "-c", "test -f .render-staging/store.age && git init -q && git status --porcelain")
	git.Dir = filepath.Dir(l.Path)
	if seen, err := git.Output(); err != nil || len(seen) > 0 {
		t.Errorf("git sees %q: %v", seen, err)
	}
}

func withRoots(t *testing.T, l Location, more map[string]string) {
	update, err := Stored{}.Fill(nil, pki.Issuer{Algorithm: record.ECDSAP256, Now: time.Now()})
	succeed(t, err)
	for name, file := range update.Roots(record.Roots...) {
		more[name] = string(file.Data)
	}
	succeed(t, replaceFiles(t, l, more))
}

// A directory in the way of one file ends the copy where a kill might.
func TestAnUnpackThatEndsEarlyLeavesNoRoots(t *testing.T) {
	kinds := bothKinds(t)
	to, from := kinds[0], kinds[1]
	withRoots(t, from, map[string]string{historyFile: "{}", lostAndFound: ""})
	layOut(t, to.Path, map[string]string{lostAndFound + "/a": ""})
	if err := Copy(t.Context(), from, to); err == nil || !strings.Contains(err.Error(), lostAndFound) {
		t.Fatalf("got %v", err)
	}
	if _, err := to.Open(t.Context()); err == nil || !strings.Contains(err.Error(), "no secrets here") {
		t.Errorf("opening what is left: %v", err)
	}
}

func TestACopyIntoItsSourceIsRefusedThroughALinkToo(t *testing.T) {
	from := bothKinds(t)[0]
	withRoots(t, from, map[string]string{})
	link := t.TempDir() + "/link"
	succeed(t, os.Symlink(from.Path, link))
	err := Copy(t.Context(), from, Location{Path: link + "/s.age", Keys: newKeys(t)})
	if err == nil || !strings.Contains(err.Error(), "keep the two apart") {
		t.Errorf("got %v", err)
	}
}

func TestArchivesThatCannotBeADirectory(t *testing.T) {
	for _, header := range []tar.Header{
		{Name: "../outside"},
		{Name: "/absolute"},
		{Name: "roots/format", Typeflag: tar.TypeSymlink, Linkname: "elsewhere"},
	} {
		var data bytes.Buffer
		w := tar.NewWriter(&data)
		succeed(t, w.WriteHeader(&header))
		succeed(t, w.Close())
		if _, err := extract(data.Bytes()); err == nil || !strings.Contains(err.Error(), header.Name) {
			t.Errorf("%s: got %v", header.Name, err)
		}
	}
}
