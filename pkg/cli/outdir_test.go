package cli_test

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSecondRenderTouchesNothing(t *testing.T) {
	for _, flags := range [][]string{nil, {"--review"}} {
		p := newProject(t, several)
		p.render(0, flags...)
		before, past := p.files("out"), time.Now().Add(-time.Hour).Truncate(time.Second)
		p.walk("out", func(name string, _ fs.FileInfo) { p.check(os.Chtimes(p.path("out/"+name), past, past)) })

		wantIn(t, p.render(0, flags...), "out is up to date")
		if names := changed(before, p.files("out")); names != nil {
			t.Errorf("%v: changed %v", flags, names)
		}
		p.walk("out", func(name string, info fs.FileInfo) {
			if !info.ModTime().Equal(past) {
				t.Errorf("%v: touched %s", flags, name)
			}
		})
	}
}

func TestPrunesOnlyItsOwnFiles(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	mine := []string{"out/notes.txt", "out/machines/mine.ign", "out/manifests/mine.yaml"}
	for _, name := range mine {
		p.write(name, "mine")
	}
	p.check(os.Remove(p.path("out/SHA256SUMS"))) // as a kill leaves it
	p.write("cluster.yaml", single)
	wantIn(t, p.render(0, "--allow", "etcd-members"), "out/manifests/mine.yaml: warning: no render wrote this")
	for _, name := range mine {
		if p.read(name) != "mine" {
			t.Errorf("%s was changed", name)
		}
	}
	for _, name := range []string{"machines/m1.ign", "machines/workers.ign", "secrets/leaves/nodes/m1"} {
		if p.exists("out/" + name) {
			t.Errorf("%s is still there", name)
		}
	}
}

func TestRefusesToOverwriteWhatItDidNotWrite(t *testing.T) {
	for _, name := range []string{"auth/kubeconfig", "machines", "machines/m0.ign/inner", "SHA256SUMS", ".gitignore"} {
		p := newProject(t, single)
		p.write("out/"+name, "mine")
		wantIn(t, p.render(2), "out/"+name+": error: no render wrote this")
		if diff := cmp.Diff(map[string]string{name: "mine"}, p.files("out")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDoesNotWriteThroughLinks(t *testing.T) {
	p := newProject(t, single)
	p.write("elsewhere/keep", "mine")
	p.check(os.Mkdir(p.path("out"), 0o755))
	p.check(os.Symlink(p.path("elsewhere"), p.path("out/machines")))
	wantIn(t, p.render(2), "out/machines: error: no render wrote this")
}

func TestDamagedJournalDeletesNothing(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("out/.render-journal", strings.Replace(p.read("out/.render-journal"), `"images.txt"`, `"secrets/roots/current/ca.key"`, 1))
	wantIn(t, p.render(2), ".render-journal: error: this list of rendered files is damaged")
}

func TestUndoesAndReportsEditsByHand(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	before := p.files("out")
	p.write("out/images.txt", "edited")
	p.check(os.Remove(p.path("out/machines/m0.ign")))
	wantIn(t, p.render(0), "out/images.txt: warning: a change made by hand is undone")
	if names := changed(before, p.files("out")); names != nil {
		t.Errorf("not restored: %v", names)
	}
}

func TestAFileMayBecomeAFolder(t *testing.T) {
	p := newProject(t, "")
	for _, path := range []string{"/etc/a", "/etc/a/b", "/etc/a"} {
		p.write("cluster.yaml", single+"  files: [{path: "+path+", contents: x}]\n")
		p.render(0, "--review")
		wantIn(t, p.read("out/machines/m0/files"+path), "x")
	}
}

func TestReviewAndRealTreesDoNotShareAFolder(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	wantIn(t, p.render(2, "--review"), "holds a cluster's keys")
	p = newProject(t, single)
	p.render(0, "--review")
	wantIn(t, p.render(2), "this is a review output")
}

func TestSecretsAre0600UnderAnyUmask(t *testing.T) {
	for _, umask := range []int{0, 0o077, 0o277} {
		p := newProject(t, several)
		earlier := syscall.Umask(umask)
		p.render(0)
		syscall.Umask(earlier)
		check := func() {
			secrets := 0
			p.walk("out", func(name string, info fs.FileInfo) {
				if info.IsDir() || !holdsSecret(name, p.read("out/"+name)) {
					return
				}
				if secrets++; info.Mode() != 0o600 {
					t.Errorf("umask %o: %s is %v", umask, name, info.Mode())
				}
			})
			if secrets < 40 {
				t.Errorf("found only %d secret files", secrets)
			}
		}
		check()
		p.check(os.Chmod(p.path("out/auth/kubeconfig"), 0o644))
		p.check(os.Chmod(p.path("out/secrets/roots/current/ca.key"), 0o644))
		p.render(0)
		check()
	}
}

func holdsSecret(name, text string) bool {
	for _, mark := range []string{"PRIVATE KEY", "SECRET KEY", "client-key-data", "token-secret", "secretbox"} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return strings.HasSuffix(name, ".ign")
}

func TestAReviewOutputSurvivesGitsLineEndings(t *testing.T) {
	const config = single + `  files: [{path: /etc/dos, contents: "a\r\nb\r\n"}]` + "\n"
	for _, ending := range []string{"\r\n", "\n"} {
		p := newProject(t, config)
		p.render(0, "--review")
		for name, text := range p.files("out") {
			p.write("out/"+name, strings.NewReplacer("\r\n", ending, "\n", ending).Replace(text))
		}
		p.diff(0, "--review")
		wantIn(t, p.render(0, "--review"), "out is up to date")

		p.write("cluster.yaml", strings.ReplaceAll(config, `\r`, ""))
		wantIn(t, p.diff(1, "--review"), "-a\r\n", "+a\n")
		wantNoWarning(t, p.render(0, "--review"))
		p.write("out/images.txt", "edited"+ending)
		wantIn(t, p.render(0, "--review"), "images.txt: warning: a change made by hand")
	}
}
