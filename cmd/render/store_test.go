package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
)

// store is a directory with the identity key, and repository/s.age once a render has made it.
type store struct {
	t   *testing.T
	dir string
}

func newStore(t *testing.T) store {
	s := store{t, t.TempDir()}
	key, err := age.GenerateX25519Identity()
	if err == nil {
		err = os.WriteFile(s.dir+"/key", []byte(key.String()), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s store) command(args ...string) *exec.Cmd {
	command := render("", "")
	command.Args = append(command.Args[:1], args...)
	command.Args = append(command.Args, "--secrets", s.dir+"/repository/s.age", "--identity", s.dir+"/key")
	command.Dir = s.dir
	return command
}

func (s store) render(config, out string) *exec.Cmd {
	command := s.command("--config", "-", "--out", s.dir+"/"+out, "--new-secrets")
	command.Stdin = strings.NewReader(config)
	return command
}

func (s store) roots() map[string]string {
	to := s.t.TempDir()
	mustRun(s.t, s.command("secrets", "unpack", "--to", to))
	return files(s.t, to+"/roots")
}

func TestKillsLeaveTheStoreWholeAndNoPlaintextBesideIt(t *testing.T) {
	s := newStore(t)
	mustRun(t, s.render(small, "out"))
	roots := s.roots()
	random := rand.New(rand.NewPCG(1, 1))
	staging := s.dir + "/repository/.render-staging"
	window := 10 * time.Millisecond
	for kills, runs := 0, 0; kills < 15; runs++ {
		command := s.render(small+fmt.Sprintf("api: {extraSANs: [n%d.test]}", runs), "out")
		if killWhileWriting(t, command, staging, time.Duration(random.Int64N(int64(window)))) {
			kills++
		} else {
			window = window/2 + 1
		}
		if !cmp.Equal(roots, s.roots()) {
			t.Fatal("the roots changed")
		}
		for name, text := range files(t, s.dir+"/repository") {
			if text != "" && text != "*\n" && !strings.HasPrefix(text, "-----BEGIN AGE") {
				t.Fatalf("%s is not encrypted", name)
			}
		}
	}
	mustRun(t, s.render(small, "out"))
	if left := files(t, s.dir+"/repository"); len(left) != 1 {
		t.Errorf("%d files are left", len(left))
	}
}

func TestFirstRendersAtOnceShareOneStore(t *testing.T) {
	s := newStore(t)
	results := make(chan string)
	for i := range 4 {
		go func() {
			output, err := s.render(small, fmt.Sprint(i)).CombinedOutput()
			results <- fmt.Sprintf("%v: %s", err, output)
		}()
	}
	var said string
	for range 4 {
		said += <-results
	}
	if strings.Count(said, "<nil>") != 4 || strings.Count(said, "created the cluster's secrets") != 1 {
		t.Fatal(said)
	}
	for i := range 4 {
		if !cmp.Equal(files(t, s.dir+"/0"), files(t, fmt.Sprint(s.dir, "/", i))) {
			t.Errorf("output %d differs from the first", i)
		}
	}
}

func TestAReadOnlyStoreServesUntilACertificateIsDue(t *testing.T) {
	s := newStore(t)
	chmodDirs(t, s.dir+"/..", 0o777)
	mustRun(t, withoutRoot(s.render(small+"delivery: {url: 'https://config.test'}", "out")))
	chmodDirs(t, s.dir+"/repository", 0o555)
	defer chmodDirs(t, s.dir+"/repository", 0o755)
	mustRun(t, withoutRoot(s.render(small+"pools: [{name: p}]", "out"))) // a stale leaf, and a new history
	due := withoutRoot(s.render(small+"api: {extraSANs: [a.test]}", "out"))
	if said, _ := due.CombinedOutput(); due.ProcessState.ExitCode() != 3 {
		t.Errorf("with a certificate to issue: %s", said)
	}
}

func TestAPassphraseIsNotWaitedForWithoutATerminal(t *testing.T) {
	s := store{t, t.TempDir()}
	mustRun(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", "correct horse", "-f", s.dir+"/key"))
	command := s.render(small, "out")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	said, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "only a terminal") {
		t.Errorf("exit status %d:\n%s", command.ProcessState.ExitCode(), said)
	}
}
