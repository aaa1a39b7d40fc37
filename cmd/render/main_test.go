package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// These tests need real processes, to kill them and to limit them. The test binary
// plays the renderer when this is set.
const asRenderer = "RENDER_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asRenderer) != "" {
		main()
	}
	os.Exit(m.Run())
}

// The two differ in nearly every file.
var configs = [2]string{"../../examples/metal/cluster.yaml", "../../examples/minimal/cluster.yaml"}

func render(config, out string) *exec.Cmd {
	command := exec.Command(os.Args[0], "--config", config, "--out", out, "--allow", "all")
	command.Env = append(os.Environ(), asRenderer+"=1")
	return command
}

func mustRun(t testing.TB, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	})
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return all
}

// checkSums fails if there is a SHA256SUMS that is not exactly the output. It reports whether there is one.
func checkSums(t *testing.T, out string) bool {
	t.Helper()
	output := files(t, out)
	list, present := output["SHA256SUMS"]
	if !present {
		return false
	}
	listed, actual := map[string]string{}, map[string]string{}
	for line := range strings.Lines(list) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		listed[name] = sum
	}
	for name, text := range output {
		isUnlisted := name == "SHA256SUMS" || strings.HasPrefix(name, "secrets/") || strings.HasPrefix(name, ".render-")
		if !isUnlisted {
			actual[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		}
	}
	if diff := cmp.Diff(listed, actual); diff != "" {
		t.Fatalf("SHA256SUMS is false:\n%s", diff)
	}
	return true
}

// killWhileWriting kills a render a random time after it has begun to stage files. It
// reports whether the kill came before the end.
func killWhileWriting(t *testing.T, command *exec.Cmd, staging string, delay time.Duration) bool {
	t.Helper()
	leftover, _ := os.Stat(staging)
	var messages bytes.Buffer
	command.Stderr = &messages
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	for len(done) == 0 {
		info, err := os.Stat(staging)
		isWriting := err == nil && (leftover == nil || !info.ModTime().Equal(leftover.ModTime()))
		if isWriting {
			time.Sleep(delay)
			break
		}
		time.Sleep(100 * time.Microsecond)
	}
	_ = command.Process.Kill() // fails only if it has ended
	if err := <-done; command.ProcessState.Exited() && err != nil {
		t.Fatalf("a render after a kill failed: %v\n%s", err, &messages)
	}
	return !command.ProcessState.Exited()
}

func TestKillsLeaveNoFalseChecksumsAndChangeNoCA(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	window := 20 * time.Millisecond // follows how long writing takes here
	var kills, withoutSums int
	for kills < 100 {
		out := filepath.Join(t.TempDir(), "out")
		var roots map[string]string
		checkRoots := func() {
			now := files(t, filepath.Join(out, "secrets/roots"))
			if len(roots) > 0 && !cmp.Equal(roots, now) {
				t.Fatal("the roots changed")
			}
			roots = now
			gitignores := map[string]string{"secrets/roots": "secrets/.gitignore", "auth": ".gitignore"}
			for keys, ignore := range gitignores {
				_, err := os.Stat(filepath.Join(out, ignore))
				if err != nil && len(files(t, filepath.Join(out, keys))) > 0 {
					t.Fatalf("%s is there before %s", keys, ignore)
				}
			}
		}
		for i := range 10 {
			delay := time.Duration(random.Int64N(int64(window)))
			if killWhileWriting(t, render(configs[i%2], out), filepath.Join(out, ".render-staging"), delay) {
				kills++
				window = window * 21 / 20
			} else {
				window = window*4/5 + 1
			}
			if !checkSums(t, out) {
				withoutSums++
			}
			checkRoots()
		}
		mustRun(t, render(configs[0], out))
		checkRoots()
		if !checkSums(t, out) {
			t.Fatal("a whole render left no SHA256SUMS")
		}
		for name := range files(t, out) {
			if strings.Contains(name, ".render-staging") {
				t.Fatalf("%s is left over", name)
			}
		}
	}
	if withoutSums == 0 {
		t.Error("no kill came in the middle of a write")
	}
	t.Logf("%d kills, of which %d left no SHA256SUMS", kills, withoutSums)
}

func TestRendersAtOnceDoNotMix(t *testing.T) {
	for range 3 {
		out := filepath.Join(t.TempDir(), "out")
		results := make(chan string)
		for i := range 4 {
			go func() {
				output, err := render(configs[i%2], out).CombinedOutput()
				results <- fmt.Sprintf("%v: %s", err, output)
			}()
		}
		identities := 0
		for range 4 {
			result := <-results
			identities += strings.Count(result, "created the cluster's secrets")
			if !strings.HasPrefix(result, "<nil>") {
				t.Error(result)
			}
		}
		if whole := checkSums(t, out); !whole || identities != 1 {
			t.Errorf("whole output: %t; identities made: %d", whole, identities)
		}
	}
}

// A limit on file size fails a write as a full disk does. The tests in e2e/ fill a real disk.
func TestFailedWriteKeepsTheEarlierOutput(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	mustRun(t, render(configs[1], out))
	before := files(t, out)
	limited := render(configs[0], out)
	limited.Path = "/bin/sh"
	limited.Args = append([]string{"sh", "-c", `ulimit -f 16 && exec "$@"`, "sh"}, limited.Args...)
	output, _ := limited.CombinedOutput()
	saysUnchanged := strings.Contains(string(output), "the earlier output and secrets are unchanged")
	if limited.ProcessState.ExitCode() != 3 || !saysUnchanged {
		t.Errorf("exit status %d:\n%s", limited.ProcessState.ExitCode(), output)
	}
	if diff := cmp.Diff(before, files(t, out)); diff != "" {
		t.Error(diff)
	}
}
