package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"testing"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

const withSSHKey = `apiVersion: renderer/v1
kind: ClusterConfig
name: lab
kubernetes: %s
api: {endpoint: 192.0.2.1}
controlPlane: {nodes: [{name: m0, address: 192.0.2.10}]}
sshKeys: [%q]
pools: [{name: workers, nodes: [{name: w0, address: 192.0.2.20}]}]
`

// ssh runs a command over the operator's real ssh, and returns all that it printed.
func ssh(operator lab.Operator, host, command string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, "ssh", "-F", operator.SSHConfig, "-o", "BatchMode=yes",
		"-l", lab.SSHUser, host, command).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("ssh %s %s: %w: %s", host, command, err, output)
	}
	return string(output), err
}

func TestTheLabsSSH(t *testing.T) {
	l := lab.New(t, tools.Release134)
	if l == nil {
		return
	}
	operator := l.NewOperator()
	colleague := l.NewOperator()
	config := fmt.Sprintf(withSSHKey, tools.Release134.Kubernetes, colleague.PublicKey)
	l.Render(map[string]string{"cluster.yaml": config}, "")
	bare := l.NewBareHost("m0", 10, operator.PublicKey)
	worker := l.NewNode("w0", 20, "machines/w0.ign")
	worker.EnableSSH()
	for _, n := range []*lab.Node{bare, worker} {
		n.PowerOn()
		n.AwaitSSH()
	}
	want := func(who lab.Operator, host, command, want string) {
		t.Helper()
		if got, err := ssh(who, host, command); err != nil || got != want {
			t.Errorf("%s on %s: got %q (%v), want %q", command, host, got, err, want)
		}
	}
	want(operator, lab.Address(10), "id -un; sudo -n id -un", "core\nroot\n")
	want(operator, "m0", "sudo -n docker images --quiet && test ! -e /etc/render", "")
	want(colleague, "w0", "sudo -n hostname", "w0\n")
	refusal, _ := ssh(colleague, "m0", "true")
	tools.Check(t, contains(refusal, "Permission denied"))

	bare.PowerCut()
	bare.PowerOn()
	bare.AwaitSSH()
	want(operator, "m0", "hostname", "m0\n")
}
