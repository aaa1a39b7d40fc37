//go:build linux

package survey_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys/sshkeystest"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

// logIn runs ssh's last argument as sshd would.
const logIn = `for line; do :; done; sh -c "$line"`

// box is a root directory that the real probe looks at. Each program that would ask this machine, or dial, has a
// stand-in.
type box struct {
	t         *testing.T
	root, bin string
}

func newBox(t *testing.T) box {
	b := box{t: t, root: filepath.Join(t.TempDir(), "the root's $(name)"), bin: t.TempDir()}
	b.put("/proc/sys/kernel/random/boot_id", "boot-1\n")
	b.put("/proc/uptime", "120.50 400.00\n")
	b.program("ssh", logIn)
	b.program("sudo", `shift; exec "$@"`)
	b.program("uname", "echo x86_64")
	b.program("getent", `[ "$2" = core ] && echo "core:x:500:500::/home/core:/bin/sh"`)
	for _, name := range []string{"systemctl", "journalctl", "curl"} {
		b.program(name, "")
	}
	t.Setenv("PATH", b.bin+":"+os.Getenv("PATH"))
	return b
}

func (b box) program(name, script string) {
	check(b.t, os.WriteFile(filepath.Join(b.bin, name), []byte("#!/bin/sh\n"+script), 0o755))
}

func (b box) put(name, text string) {
	check(b.t, os.MkdirAll(filepath.Dir(b.root+name), 0o755))
	check(b.t, os.WriteFile(b.root+name, []byte(text), 0o600))
}

func (b box) try(query survey.Query) (*survey.Report, error) {
	return survey.SSHProber{Root: b.root}.Probe(b.t.Context(), remote.Target{Host: "w0.invalid"}, query)
}

func (b box) probe(query survey.Query) *survey.Report {
	b.t.Helper()
	report, err := b.try(query)
	check(b.t, err)
	return report
}

func TestProbeKeepsPathsAsText(t *testing.T) {
	b := newBox(t)
	names := []string{
		"/etc/two  .spaces ", `/etc/it's "quoted"`, "/etc/$(touch ran)", "/etc/`touch ran`;touch ran", "/etc/*",
		"/etc/[a-z]?", "/-rf", "/--help", `/etc/back\nslash`, "/etc/tab\tand ü", "/etc/%s%n",
	}
	want := map[string]survey.Entry{}
	for _, name := range names {
		b.put(name, "in "+name)
		want[name] = survey.Entry{Mode: 0o600, Digest: receipt.Digest([]byte("in " + name))}
	}
	b.put("/etc/a1", "only a glob would find this")
	b.put(paths.Inventory, strings.Join(names, "\n")+"\n/etc/gone\n")
	wantEqual(t, want, b.probe(survey.Query{}).Entries)

	check(t, os.Remove(b.root+paths.Inventory))
	asked := append(slices.Clone(names), "/etc/absent", "/x\nread /etc/a1")
	report := b.probe(survey.Query{Stat: asked, Read: asked, Units: []string{"$(touch ran)"}, User: "`touch ran`"})
	wantEqual(t, want, report.Entries)
	wantEqual(t, slices.Sorted(slices.Values(names)), slices.Sorted(maps.Keys(report.Files)))
	for _, name := range names {
		wantEqual(t, "in "+name, string(report.Files.Read(name)))
	}
	if _, err := os.Stat(b.root + "/ran"); err == nil {
		t.Error("a name ran as code")
	}
}

func TestProbeTellsKindsOfFileAndSendsNoKey(t *testing.T) {
	const (
		kubelet     = "/var/lib/kubelet/pki/kubelet-client-current.pem"
		certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
	)
	b := newBox(t)
	b.put(kubelet, certificate+"-----BEGIN EC PRIVATE KEY-----\nBBBB\n-----END EC PRIVATE KEY-----\n")
	b.put(paths.Keys+"/etcd/peer.crt", certificate)
	b.put(paths.Keys+"/etcd/peer.key", "secret")
	b.put("/etc/target", "linked")
	check(t, os.Symlink("target", b.root+"/etc/link"))
	check(t, os.Symlink("/dev/null", b.root+"/etc/mask"))
	check(t, os.Chmod(b.root+"/etc", 0o700))
	written := time.Unix(1_700_000_000, 0)
	check(t, os.Chtimes(b.root+"/etc/target", written, written))
	report := b.probe(survey.Query{Stat: []string{"/etc", "/etc/mask"}, Read: []string{"/etc/link", "/etc/target"}})
	wantEqual(t, map[string]survey.Entry{
		"/etc":      {Mode: fs.ModeIrregular | 0o700},
		"/etc/mask": {Mode: fs.ModeSymlink, Digest: receipt.Digest(nil)},
	}, report.Entries)
	wantEqual(t, 4, len(report.Files))
	wantEqual(t, sshkeys.File{Data: []byte("linked"), ModTime: written}, report.Files["/etc/link"])
	wantEqual(t, report.Files["/etc/link"], report.Files["/etc/target"])
	wantEqual(t, certificate, string(report.Files.Read(kubelet)))
	wantEqual(t, certificate, string(report.Files.Read(paths.Keys+"/etcd/peer.crt")))
	wantEqual(t, "amd64 boot-1 2m0.5s\n", fmt.Sprintln(report.Arch, report.Boot, report.Uptime))
	wantEqual(t, true, report.Bare())
}

func TestProbeReadsUnits(t *testing.T) {
	b := newBox(t)
	b.program("systemctl", `case $1 in
list-units) printf '%s\n' 'a\x2db.mount   loaded failed failed A mount' ;;
show) shift 3; for unit; do case $unit in
  kubelet.service) printf 'NRestarts=3\nId=%s\nActiveState=activating\nSubState=auto-restart\nJob=7\n' $unit
    printf 'UnitFileState=enabled\nInvocationID=abc\n\n' ;;
  *) printf 'Id=%s\nActiveState=failed\nSubState=failed\nJob=\n\n' "$unit" ;;
  esac; done ;;
esac`)
	b.program("journalctl", `for unit; do :; done; printf '%s\n== end\n\033[2Jred\377\n%0600d\n' "$unit" 0`)
	log := func(unit string) []string {
		half := strings.Repeat("0", 250)
		return []string{"--unit=" + unit, "== end", " [2Jred", half + " … " + half}
	}
	wantEqual(t, map[string]survey.Unit{
		`a\x2db.mount`: {Active: "failed", Sub: "failed"}, // it is not of the config
		"kubelet.service": {
			Active:     "activating",
			Sub:        "auto-restart",
			FileState:  "enabled",
			Invocation: "abc",
			Restarts:   3,
			HasJob:     true,
			Log:        log("kubelet.service"),
		},
	}, b.probe(survey.Query{Units: []string{"kubelet.service"}}).Units)
}

func TestProbeAsksTheControlPlane(t *testing.T) {
	b := newBox(t)
	b.put(paths.StaticPods+"/etcd.yaml", "")
	for pid, process := range []string{"(etcd) 500", "(etcd) 900", "(kube-controller) 700", "(etcdctl) 999"} {
		name, ticks, _ := strings.Cut(process, " ")
		stat := fmt.Sprintf("%d %s S%s %s 0\n", pid, name, strings.Repeat(" 0", 18), ticks)
		b.put(fmt.Sprintf("/proc/%d/stat", pid), stat)
	}
	b.put("/var/log/pods/kube-system_kube-apiserver-x_1/kube-apiserver/0.log", "TIME stderr F no etcd\n")
	b.put("/opt/bin/render", "#!/bin/sh\nprintf 'render 9\\nbuild abc\\n'")
	check(t, os.Chmod(b.root+"/opt/bin/render", 0o755))
	b.program("curl", `for url; do :; done; case $url in
*:2379/health) echo "$ETCD_HEALTH" ;;
*/member/list) echo '{"members": [{"name": "m0", "peerURLs": ["https://[2001:db8::1]:2380"], "clientURLs": ["x"]},
  {"peerURLs": ["https://192.0.2.11:2380"], "isLearner": true}]}' ;;
'https://[2001:db8::1]:6443/readyz') printf '[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed\n' ;;
*:10257/healthz) printf ok ;;
*) echo 'curl: (7) Failed to connect' >&2; exit 7 ;;
esac`)
	t.Setenv("ETCD_HEALTH", `{"health":"true","reason":""}`)
	report := b.probe(survey.Query{API: "https://[2001:db8::1]:6443", Renderer: "/opt/bin/render"})
	wantEqual(t, map[string]survey.Program{
		"etcd":                    {Started: 9 * time.Second},
		"kube-apiserver":          {Problem: "etcd failed", Log: []string{"no etcd"}},
		"kube-controller-manager": {Started: 7 * time.Second},
		"kube-scheduler":          {Problem: "curl: (7) Failed to connect"},
	}, report.Programs)
	wantEqual(t, "[{m0 2001:db8::1 false true} { 192.0.2.11 true false}]", fmt.Sprint(report.Members))
	wantEqual(t, "abc", report.Build)

	for answer, problem := range map[string]string{
		`{"health":"false","reason":"RAFT NO LEADER"}`: "RAFT NO LEADER",
		"": "it does not answer",
	} {
		t.Setenv("ETCD_HEALTH", answer)
		wantEqual(t, problem, b.probe(survey.Query{}).Programs["etcd"].Problem)
	}
	b.program("curl", `printf '{\n  "kind": "Status",\n  "message": "forbidden"\n}'`)
	wantEqual(t, "forbidden", b.probe(survey.Query{API: "https://a"}).Programs["kube-apiserver"].Problem)
}

func TestProbeIgnoresALoginShellsNoise(t *testing.T) {
	b := newBox(t)
	want := b.probe(survey.Query{})
	for _, noise := range []string{`Welcome\n\n== Notice ==\nbe nice\n`, `no newline`, `== end\n`} {
		b.program("ssh", fmt.Sprintf("printf '%s'; %s; printf '== boot\\nYnll\\n'", noise, logIn))
		got := b.probe(survey.Query{})
		wantEqual(t, want.Arch+want.Boot, got.Arch+got.Boot)
	}
}

// Such a host must not pass for a bare one, on which a deploy would install.
func TestAnAnswerThatIsNotWholeIsAnError(t *testing.T) {
	for name, c := range map[string]struct{ program, script, want string }{
		"a forced command":    {"ssh", "echo 'Please log in as core'", "cut short"},
		"cut short":           {"ssh", logIn + " | head -c 2000", "cut short"},
		"noise in the middle": {"ssh", logIn + " | sed '/^== files/a You have mail.'", "is damaged"},
		"a tar that fails":    {"tar", "exit 1", "GNU"},
		"a damaged archive":   {"tar", "echo nonsense", "reading the files that it sent"},
		"sudo wants to ask":   {"sudo", "echo 'sudo: a password is required' >&2; exit 1", "needs sudo"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.program(c.program, c.script)
			_, err := b.try(survey.Query{})
			wantIn(t, fmt.Sprint(err), c.want)
		})
	}
}

// inspect returns one machine of a survey in which every address leads to the box.
func (b box) inspect(surveyor survey.Surveyor, name string) *survey.Machine {
	found, err := surveyor.Survey(b.t.Context())
	check(b.t, err)
	surveyor.Prober = survey.SSHProber{Root: b.root}
	m := found.Machine(name)
	check(b.t, surveyor.Inspect(b.t.Context(), m))
	return m
}

func TestARealInstallationHasNoDriftUntilItIsEdited(t *testing.T) {
	assets := render(t, cluster)
	surveyor := surveytest.New(t, assets).Surveyor(assets)
	for _, name := range []string{"m0", "w0"} {
		b := newBox(t)
		b.put(paths.ContainerdConfig, "root = \"/data\"\n") // which an installation keeps
		b.put("/etc/passwd", "core:x:500:500::/home/core:/bin/sh\n")
		b.put("/home/core/.ssh/authorized_keys", sshkeystest.File("a"))
		run(t, "install", "--root", b.root, "--from", filepath.Join(assets.Dir, "machines", name+".ign"))
		m := b.inspect(surveyor, name)
		wantEqual(t, states{}, statesOf(m.Drift))
		wantEqual(t, m.Config.Revision, m.Drift.Revision)
		wantEqual(t, "", m.Refusal())
		wantEqual(t, []string{"its last install has not finished"}, m.Differences(""))

		b.put(paths.ContainerdConfig, "edited")
		wantEqual(t, states{paths.ContainerdConfig: survey.Edited}, statesOf(b.inspect(surveyor, name).Drift))
	}
}

func TestTheFirstReleasesNodesMatchItsOutput(t *testing.T) {
	dir := t.TempDir()
	for _, archive := range []string{"0.1.0-throwaway-keys.tar.gz", "0.1.0-nodes-throwaway-keys.tar.gz"} {
		check(t, exec.Command("tar", "-xpzf", "../../../../golden/frozen/"+archive, "-C", dir).Run())
	}
	assets := readAssets(t, dir+"/site/assets")
	s := surveytest.New(t, assets)
	s.Unanswered[""] = syscall.ECONNREFUSED
	for _, name := range []string{"master-1", "etcd-1"} {
		b := newBox(t)
		b.root = filepath.Join(dir, name)
		m := b.inspect(s.Surveyor(assets), name)
		// That release adapted this file to the host, and left no receipt that says so.
		wantEqual(t, states{paths.ContainerdConfig: survey.Differs}, statesOf(m.Drift))
		wantEqual(t, "", m.Refusal())
	}
}
