package cli_test

import (
	"debug/elf"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/image/imagetest"
)

// TestMain keeps every request to an API server on loopback, where a proxy refuses it. A config cannot have a
// loopback address, and Go reads these variables only once.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTPS_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// switchedOff returns a rendered project, and has ssh find every machine off. ssh.runs gets its arguments.
func switchedOff(t *testing.T) project {
	p := newProject(t, several)
	p.render(0)
	p.write("bin/ssh", "#!/bin/sh\n"+`printf '%.200s\n' "$*" >>"${0%/*}/../ssh.runs"; echo No route >&2; exit 255`)
	p.check(os.Chmod(p.path("bin/ssh"), 0o755))
	t.Setenv("PATH", p.path("bin")+":"+os.Getenv("PATH"))
	return p
}

// firstRelease returns the path of an output that release 0.1.0 wrote.
func (p project) firstRelease() string {
	const archive = "../../golden/frozen/0.1.0-throwaway-keys.tar.gz"
	p.check(exec.Command("tar", "-xzf", archive, "-C", p.dir, "site/assets").Run())
	return p.path("site/assets")
}

func TestBadInputReachesNoMachine(t *testing.T) {
	p := switchedOff(t)
	p.run(0, "", "--config", p.path("cluster.yaml"), "--out", p.path("review"), "--review")
	p.check(os.CopyFS(p.path("edited"), os.DirFS(p.path("out"))))
	p.write("edited/machines/w0.ign", "{}")
	p.write("arm64", string(imagetest.Static(elf.EM_AARCH64, "")))
	p.write("dynamic", string(imagetest.Dynamic(elf.EM_X86_64)))
	type refusal struct {
		args    []string
		message string
	}
	both := []refusal{
		{[]string{"--assets", ""}, "--assets"},
		{[]string{"--assets", p.path("absent")}, "no such directory"},
		{[]string{"--assets", p.path("cluster.yaml")}, "this is a file"},
		{[]string{"--assets", t.TempDir()}, "--assets takes the --out of a render"},
		{[]string{"--assets", p.path("review")}, "this is a review output"},
		{[]string{"--assets", p.path("edited")}, "not as it was rendered"},
		{[]string{"w0"}, "w0"},
		{[]string{"--ssh", " "}, "the command is empty"},
		{[]string{"--ssh", "no-such-ssh -v"}, "no such program"},
		{[]string{"--ssh", "ssh -F 'open"}, "no command line"},
		{[]string{"--ssh-user", "-v"}, "expected the name of a user"},
		{[]string{"--ssh-user", "two words"}, "expected the name of a user"},
		{[]string{"--server", "host:port"}, "--server"},
	}
	for command, refusals := range map[string][]refusal{
		"status": {{[]string{"--format", "yaml"}, "json"}},
		"deploy": {
			{[]string{"--assets", p.firstRelease()}, "render 0.1.0 wrote this output"},
			{[]string{"--max-unavailable", "0"}, "at least 1"},
			{[]string{"--max-unavailable", "101%"}, "at least 1"},
			{[]string{"--max-unavailable", "1.5"}, "at least 1"},
			{[]string{"--max-unavailable", "99999999999"}, "at least 1"},
			{[]string{"--node", ""}, "a name is empty"},
			{[]string{"--pool", "workers,"}, "a name is empty"},
			{[]string{"--allow", "anything"}, "remove-machines"},
			{[]string{"--timeout", "-1s"}, "--timeout"},
			{[]string{"--node-binary", ""}, "--node-binary"},
			{[]string{"--node-binary", p.path("absent")}, "no such file"},
			{[]string{"--node-binary", p.path("cluster.yaml")}, "not a Linux program"},
			{[]string{"--node-binary", p.path("dynamic")}, "dynamically linked"},
			{[]string{"--node-binary", p.path("arm64"), "--node-binary", p.path("arm64")}, "the second"},
		},
	} {
		for _, c := range append(refusals, both...) {
			out, messages := p.run(2, "", append([]string{command, "--assets", p.path("out")}, c.args...)...)
			wantIn(t, messages, c.message)
			if out != "" || p.exists("ssh.runs") {
				t.Fatalf("%s %q has run ssh, or printed %q", command, c.args, out)
			}
		}
		_, messages := p.run(2, "", command)
		wantIn(t, messages, "assets")
	}

	t.Setenv("PATH", t.TempDir())
	for _, command := range []string{"status", "deploy"} {
		_, messages := p.run(2, "", command, "--assets", p.path("out"))
		wantIn(t, messages, "this needs ssh", "extract --to render")
	}
}

func TestStatusOfAClusterThatIsOff(t *testing.T) {
	p := switchedOff(t)
	out, _ := p.run(1, "", "status", "--assets", p.path("out"))
	wantIn(t, out, "API: does not answer\n  the API at https://api.example.com:6443", "Bad Gateway",
		"\nw0:\n  ssh to core@192.0.2.20 failed: No route\n")
	wantIn(t, p.read("ssh.runs"), "-l core 192.0.2.10 sudo -n sh -c")

	out, _ = p.run(1, "", "status", "--assets", p.path("out"), "--format", "json",
		"--ssh", "ssh -F mine", "--ssh-user", "root", "--server", "tunnel.invalid:7443")
	var found struct {
		OK       bool
		Machines []struct{ Name, State string }
	}
	p.check(json.Unmarshal([]byte(out), &found))
	if found.OK || len(found.Machines) != 4 || found.Machines[3].State != "unreachable" {
		t.Errorf("%+v", found)
	}
	wantIn(t, out, "the API at https://tunnel.invalid:7443")
	wantIn(t, p.read("ssh.runs"), "-F mine -T", "-l root 192.0.2.10 sh -c")
}

func TestStatusTakesAnOutputOfTheFirstRelease(t *testing.T) {
	p := switchedOff(t)
	out, _ := p.run(1, "", "status", "--assets", p.firstRelease())
	wantIn(t, out, "\netcd-1:\n", "master-1, which bootstraps the cluster, does not answer")
}

func TestDeployToAClusterThatIsOffIsAFailureOfTheEnvironment(t *testing.T) {
	p := switchedOff(t)
	for _, flags := range []string{"--dry-run", "--max-unavailable=10% --pool=workers,control-plane --reboot"} {
		_, messages := p.run(3, "", append([]string{"deploy", "--assets", p.path("out")}, strings.Fields(flags)...)...)
		wantIn(t, messages, "No route")
	}
}

func TestTheAgentAnswersOnlyItsOwnVersion(t *testing.T) {
	defer signal.Reset(syscall.SIGPIPE, syscall.SIGHUP)
	p := newProject(t, single)
	_, messages := p.run(2, "hello\n", "agent")
	wantIn(t, messages, "this command is for `render deploy` to run")
	out, _ := p.run(0, `{"Version": "0.0.1"}`+"\n", "agent")
	wantIn(t, out, `render-agent {"Done":true`, `deploy is 0.0.1","BadInput":true`)
}
