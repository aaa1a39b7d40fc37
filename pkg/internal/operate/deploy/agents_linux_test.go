package deploy_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

const (
	programPath = "opt/the $agent's place/render"
	secret      = "the key of the CA"
	done        = `say '{"Done": true}'`
)

// script is an agent for amd64. It has the request in $request, and writes a message with say.
type script string

func (s script) For(arch string) ([]byte, error) {
	if arch != "amd64" {
		return nil, diag.Errorf("give --node-binary for %s", arch)
	}
	const start = `#!/bin/sh
say() { printf '%s%s\n' '` + agentapi.Prefix + `' "$1"; }
[ "$1" = agent ] && read -r request || exit
`
	return []byte(start + s + "\n"), nil
}

func (s script) ID(arch string) string { return "script for " + arch }

func (n network) agents(agent script) *deploy.SSHAgents {
	return &deploy.SSHAgents{SSH: n.ssh, Binaries: agent, Program: programPath}
}

// call has the agent on a host install a secret. It also returns what was logged.
func (n network) call(agents *deploy.SSHAgents, host string) (agentapi.Restarts, string, error) {
	m := &survey.Machine{Name: host, Target: root(host), Report: &survey.Report{Arch: "amd64"}}
	var said string
	log := func(format string, args ...any) { said += fmt.Sprintf(format, args...) + "\n" }
	request := agentapi.Request{Task: agentapi.Install, Config: []byte(secret)}
	restarts, err := agents.Call(n.t.Context(), m, request, log)
	return restarts, said, err
}

// files returns the names of all that is in the network's directory, and the contents of all of it.
func (n network) files() (names, contents string) {
	check(n.t, fs.WalkDir(os.DirFS(n.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names += name + "\n"
			contents += n.read(name)
		}
		return err
	}))
	return names, contents
}

func TestTheAgentIsUploadedOnceAndTheRequestLeavesNoTrace(t *testing.T) {
	const agent = `printf %s "$request" | grep -q '"Task":"install","Config":"dGhlIG' || exit
say '{"Log": "100% \u001b[2Jdone"}'
say '{"Done": true, "Restarts": {"Units": ["kubelet.service"]}}'`
	const uploading = "uploading render to " + programPath + "\n"
	n := newNetwork(t, "w1")
	t.Setenv("TMPDIR", n.dir)
	agents := n.agents(agent)
	restarts, said, err := n.call(agents, "w1")
	check(t, err)
	wantEqual(t, "units", fmt.Sprint(restarts.Units), "[kubelet.service]")
	wantEqual(t, "log", said, uploading+"100%  [2Jdone\n")

	for _, next := range []*deploy.SSHAgents{agents, n.agents(agent)} {
		_, said, err = n.call(next, "w1")
		check(t, err)
		wantEqual(t, "uploaded again", strings.Contains(said, uploading), false)
	}
	_, said, err = n.call(n.agents(done), "w1")
	check(t, err)
	wantEqual(t, "log of another build", said, uploading)

	names, contents := n.files()
	wantEqual(t, "files", names, "command-lines\nssh\nw1/"+programPath+"\n")
	for _, text := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret)), "place"} {
		wantEqual(t, text+" is in a file or on a command line", strings.Contains(contents, text), false)
	}
}

func TestADamagedUploadIsRefusedAndTheEarlierAgentStays(t *testing.T) {
	n := newNetwork(t, "w1")
	_, _, err := n.call(n.agents(done), "w1")
	check(t, err)
	earlier := n.read("w1/" + programPath)

	n.write("w1/bin/gzip", "#!/bin/sh\ncat >/dev/null; echo damaged")
	_, _, err = n.call(n.agents(done+" # another build"), "w1")
	wantError(t, err, "uploading render", "wrong checksum")
	wantEqual(t, "the agent", n.read("w1/"+programPath), earlier)
	names, _ := n.files()
	wantEqual(t, "a part is left", strings.Contains(names, ".part"), false)
}

func TestHowAnAgentFails(t *testing.T) {
	cases := []struct {
		agent    script
		says     string
		badInput bool
	}{
		{`say '{"Done": true, "Error": "the disk is full"}'`, "the disk is full", false},
		{`say '{"Done": true, "Error": "100% wrong", "BadInput": true}'`, "w1: 100% wrong", true},
		{`echo "out of memory" >&2; exit 2`, "on w1: out of memory", false},
		{`say '{"Log": "working"}'`, "without an answer", false},
	}
	for _, c := range cases {
		n := newNetwork(t, "w1")
		_, _, err := n.call(n.agents(c.agent), "w1")
		wantError(t, err, c.says)
		_, badInput := diag.As(err)
		wantEqual(t, c.says+" is bad input", badInput, c.badInput)
	}
}

func TestAnAgentDoesNotInheritAStrictUmask(t *testing.T) {
	n := newNetwork(t, "w1")
	n.ssh.Command = "umask 077; " + n.ssh.Command
	_, said, err := n.call(n.agents(`say "{\"Log\": \"$(umask)\"}"; `+done), "w1")
	check(t, err)
	wantText(t, said, "0022\n")
}

func TestAnAgentOutOfReach(t *testing.T) {
	n := newNetwork(t, "w1")
	for host, agent := range map[string]script{"w1": "exit 255", "w2": done} {
		_, _, err := n.call(n.agents(agent), host)
		wantEqual(t, host+" is unreachable", remote.IsUnreachable(err), true)
	}
}

func TestAnAgentLearnsWhetherANewLoginWorks(t *testing.T) {
	const agent = `say '{"WantsLogin": true}'
read -r answer
say "{\"Log\": \"$answer\"}"
` + done
	n := newNetwork(t, "w1")
	agents := n.agents(agent)
	_, said, err := n.call(agents, "w1")
	check(t, err)
	wantText(t, said, agentapi.LoginWorks+"\n")

	n.write("no-new-logins", "")
	_, said, err = n.call(agents, "w1")
	check(t, err)
	wantText(t, said, "Permission denied")
	wantEqual(t, "says that it works", strings.Contains(said, agentapi.LoginWorks), false)
}

func TestAgentsAreByArchitecture(t *testing.T) {
	agents := newNetwork(t).agents(done)
	check(t, agents.Check("amd64"))
	wantError(t, agents.Check("arm64"), "--node-binary for arm64")
	wantEqual(t, "build", agents.Build("amd64"), "script for amd64")
}
