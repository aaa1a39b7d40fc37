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
func frozen(t *testing.T) map[string]string {
	file, err := os.Open("frozen/0.1.0-throwaway-keys.tar.gz")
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

func TestTheFirstReleasesFolderKeepsItsIdentity(t *testing.T) {
	// Whatever a running machine or its owner has been given, and could not be given anew.
	identity := map[string]string{
		`^secrets/roots/`:     `(?s).+`,
		`^pointers/.*\.ign$`:  `Bearer \w+`,
		`bootstrap-token-`:    `token-secret: \w+`,
		`^auth/kubeconfig$`:   `certificate-authority-data: \S+`,
		`/encryption\.yaml$`:  `secret: \S+`,
		`^tls/.*ca\.crt$`:     `(?s).+`,
		`service-account\.`:   `(?s).+`,
		`^delivery/token.key`: `\w+`,
	}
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
			after := read(t, assets)
			for names, part := range identity {
				compared := 0
				for name, text := range before {
					if was := regexp.MustCompile(part).FindString(text); was != "" && regexp.MustCompile(names).MatchString(name) {
						if compared++; !strings.Contains(after[name], was) {
							t.Errorf("%s has another identity", name)
						}
					}
				}
				if compared == 0 {
					t.Errorf("the folder has no %s with %s", names, part)
				}
			}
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
		run(t, "secrets", "pack", "--secrets", dir+"/site/assets/secrets", "--to", dir+"/s.age", "--identity", dir+"/key")
		site := []string{"--config", dir + "/site/cluster.yaml", "--out", dir + "/site/assets"}
		run(t, site...)
		if said := run(t, append(site, "--secrets", dir+"/s.age", "--identity", dir+"/key")...); !strings.Contains(said, "is up to date") {
			t.Error(said)
		}
	})
}

func TestTheFirstReleasesCommandsAndFlagsStay(t *testing.T) {
	text, err := os.ReadFile("frozen/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		command, flags, _ := strings.Cut(line, ":")
		help := run(t, append(strings.Fields(command)[1:], "--help")...)
		for _, want := range append(strings.Fields(flags), command) {
			if !regexp.MustCompile(`(?m)^ +` + want + `([ \[]|$)`).MatchString(help) {
				t.Errorf("the help of %s has no %s", command, want)
			}
		}
	}
}
