package golden

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"filippo.io/age"
)

// frozen returns the files that the first release left with its users; frozen/README.md lists them.
func frozen(t *testing.T) map[string]string { return unpack(t, "frozen/0.1.0-throwaway-keys.tar.gz") }

// unpack returns the regular files of an archive.
func unpack(t *testing.T, name string) map[string]string {
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		data, readErr := io.ReadAll(archive)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		if header.Typeflag == tar.TypeReg {
			files[path.Clean(header.Name)] = string(data)
		}
	}
}

// inFrozenTime sets the clock to some years after the archive was made, so that its CAs never expire under the tests.
func inFrozenTime(t *testing.T, years int, test func(t *testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027+years, 1, 1, 0, 0, 0, 0, time.UTC)))
		test(t)
	})
}

func TestTheFirstReleasesConfigsLoad(t *testing.T) {
	inFrozenTime(t, 0, func(t *testing.T) {
		dir := t.TempDir()
		write(t, dir, frozen(t))
		for name, text := range frozen(t) {
			if strings.Count(name, "/") == 1 && strings.Contains(text, "kind: ClusterConfig") {
				run(t, "validate", "--config", path.Join(dir, name))
			}
		}
		run(t, "--config", dir+"/site/cluster.yaml", "--out", dir+"/site/review", "--review")
	})
}

// identity is whatever a running machine or its owner has been given, and could not be given anew. It has patterns
// for the paths of an output's files, and for the parts of them that have to stay.
var identity = map[string]string{
	`^secrets/roots/`:      `(?s).+`,
	`^pointers/.*\.ign$`:   `Bearer \w+`,
	`bootstrap-token-`:     `token-secret: \w+`,
	`^auth/kubeconfig$`:    `certificate-authority-data: \S+`,
	`/encryption.*\.yaml$`: `secret: \S+`,
	`^tls/.*ca\.crt$`:      `(?s).+`,
	`service-account\.`:    `(?s).+`,
	`^delivery/token.key`:  `\w+`,
}

func wantSameIdentity(t *testing.T, before, after map[string]string) {
	t.Helper()
	for names, parts := range identity {
		namePattern := regexp.MustCompile(names)
		partPattern := regexp.MustCompile(parts)
		compared := 0
		for name, text := range before {
			if !namePattern.MatchString(name) {
				continue
			}
			for _, part := range partPattern.FindAllString(text, -1) {
				compared++
				if !strings.Contains(after[name], part) {
					t.Errorf("%s has another identity", name)
				}
			}
		}
		if compared == 0 {
			t.Errorf("the output has no %s with %s", names, parts)
		}
	}
}

func TestTheFirstReleasesOutputKeepsItsIdentity(t *testing.T) {
	for _, years := range []int{0, 5} {
		inFrozenTime(t, years, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, frozen(t))
			assets := dir + "/site/assets"
			before := read(t, assets)
			run(t, "certs", "--assets", assets)
			said := run(t, "--config", dir+"/site/cluster.yaml", "--out", assets)
			if issued := strings.Contains(said, "issued admin.crt"); issued != (years > 0) {
				t.Errorf("after %d years it says:\n%s", years, said)
			}
			run(t, "diff", "--config", dir+"/site/cluster.yaml", "--out", assets)
			wantSameIdentity(t, before, read(t, assets))
		})
	}
}

func TestTheFirstReleasesSecretsGiveTheSameOutputOnceEncrypted(t *testing.T) {
	inFrozenTime(t, 0, func(t *testing.T) {
		key, err := age.GenerateX25519Identity()
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		write(t, dir, frozen(t))
		write(t, dir, map[string]string{"key": key.String()})
		run(t, "secrets", "pack", "--secrets", dir+"/site/assets/secrets",
			"--to", dir+"/s.age", "--identity", dir+"/key")
		site := []string{"--config", dir + "/site/cluster.yaml", "--out", dir + "/site/assets"}
		run(t, site...)
		said := run(t, append(site, "--secrets", dir+"/s.age", "--identity", dir+"/key")...)
		if !strings.Contains(said, "is up to date") {
			t.Error(said)
		}
	})
}

func TestEachReleasesCommandsAndFlagsStay(t *testing.T) {
	for _, name := range glob(t, "frozen/*commands.txt") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			command, items, _ := strings.Cut(line, ":")
			if strings.Contains(command, " --") {
				wantValues(t, command, strings.Fields(items))
			} else {
				wantFlags(t, command, strings.Fields(items))
			}
		}
	}
}

func wantFlags(t *testing.T, command string, flags []string) {
	t.Helper()
	help := run(t, append(strings.Fields(command)[1:], "--help")...)
	for _, want := range append(flags, command) {
		if !regexp.MustCompile(`(?m)^ +` + want + `( |$)`).MatchString(help) {
			t.Errorf("the help of %s has no %s", command, want)
		}
	}
}

// wantValues takes a command that ends in a flag. A value that the flag refuses fails the run before its help.
func wantValues(t *testing.T, command string, values []string) {
	t.Helper()
	for _, value := range values {
		run(t, append(strings.Fields(command)[1:], value, "--help")...)
	}
}
