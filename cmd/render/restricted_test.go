package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestMoreDirectoriesThanOpenFiles(t *testing.T) {
	const count = 300
	config := writeConfig(t, small+"addons: ["+repeat(count, "a%[1]d,")+"]")
	for i := range count {
		dir := filepath.Join(filepath.Dir(config), fmt.Sprint("a", i))
		text := fmt.Appendf(nil, "{apiVersion: v1, kind: Namespace, metadata: {name: a%d}}", i)
		if err := errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(dir+"/a.yaml", text, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	unlimited := render(config, t.TempDir())
	limited := exec.Command("sh", append([]string{"-c", `ulimit -n 256 && exec "$0" "$@"`}, unlimited.Args...)...)
	limited.Env = unlimited.Env
	mustRun(t, limited)
}

// withoutRoot makes a file's mode count even if the tests run as root.
func withoutRoot(command *exec.Cmd) *exec.Cmd {
	if os.Getuid() == 0 {
		command.Path = "/proc/self/exe" // the test binary's directory is closed to other users
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	return command
}

func chmodDirs(t *testing.T, top string, mode fs.FileMode) {
	err := filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(name, mode)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadOnlySecretsServeUntilACertificateIsDue(t *testing.T) {
	dir := t.TempDir()
	chmodDirs(t, filepath.Dir(dir), 0o777)
	run := func(config string) (string, error) {
		command := withoutRoot(render("-", dir+"/out"))
		command.Args = append(command.Args, "--secrets", dir+"/secrets", "--new-secrets")
		command.Stdin = strings.NewReader(config)
		command.Dir = dir
		said, err := command.CombinedOutput()
		return string(said), err
	}
	if said, err := run(small + "delivery: {url: 'https://config.test'}"); err != nil {
		t.Fatal(err, said)
	}
	if err := os.MkdirAll(dir+"/secrets/.render-staging/leaves", 0o755); err != nil {
		t.Fatal(err)
	}
	chmodDirs(t, dir+"/secrets", 0o555)
	defer chmodDirs(t, dir+"/secrets", 0o755)

	if said, err := run(small + "pools: [{name: p}]"); err != nil { // a stale leaf, and a new history
		t.Error(err, said)
	}
	if said, err := run(small + "api: {extraSANs: [a.test]}"); err == nil || !strings.Contains(said, dir+"/secrets/") {
		t.Errorf("with a certificate to issue: %v, %s", err, said)
	}
}
