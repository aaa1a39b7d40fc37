package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/node/agent"
	"github.com/renderer/renderer/pkg/internal/node/etcd"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func agentCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:    "agent",
		Short:  "What `render deploy` runs on a machine",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			// It has to outlive its connection, to put back the SSH keys without which that was lost.
			signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP)
			a := agent.Agent{
				Installer:    localInstaller(streams),
				Command:      runProgram,
				EtcdEndpoint: etcd.LocalEndpoint,
				Connect:      kube.Credentials.Connect,
			}
			return a.Serve(ctx, streams.In, streams.Out)
		}),
	}
}

func runProgram(ctx context.Context, input io.Reader, name string, args ...string) ([]byte, error) {
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdin = input
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return output, fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, nil
}
