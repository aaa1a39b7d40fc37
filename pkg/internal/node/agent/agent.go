// Package agent is the hidden command `render agent`: the part of `render deploy` that runs on a machine.
//
// It does one task of model/agentapi and ends. It decides nothing, since only deploy sees the whole cluster.
// It stops waiting when deploy goes away, and leaves the mark before it changes anything.
package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/node/install"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Agent works on one host.
type Agent struct {
	// Installer has the host and this build. Each task sets the rest.
	Installer install.Installer
	// Command runs a program of the host's with some input, and returns what it printed.
	Command func(ctx context.Context, input io.Reader, name string, args ...string) ([]byte, error)
	// EtcdEndpoint is where the host's member listens.
	EtcdEndpoint string
	// Connect is kube.Credentials.Connect.
	Connect func(credentials kube.Credentials, server string) (*kube.Client, error)
}

// session is one request, and the connection that it came by.
type session struct {
	Agent
	agentapi.Request
	out io.Writer
	// answers has the lines that deploy writes after the request. It is closed when deploy goes away.
	answers chan string
	log     progress.Log
}

// Serve reads a request, does it, and answers. An error of the task is part of the answer.
func (a Agent) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	lines := bufio.NewReader(in)
	line, err := lines.ReadBytes('\n')
	s := &session{Agent: a, out: out, answers: make(chan string, 1)}
	if err != nil || json.Unmarshal(line, &s.Request) != nil {
		return diag.Errorf("this command is for `render deploy` to run")
	}
	s.log = func(format string, args ...any) {
		_ = s.send(agentapi.Message{Log: fmt.Sprintf(format, args...)}) // the work goes on without an audience
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for answers := bufio.NewScanner(lines); answers.Scan(); {
			s.answers <- answers.Text()
		}
		close(s.answers)
		cancel(errors.New("deploy has gone away"))
	}()

	restarts, err := s.do(ctx)
	return s.send(lastMessage(restarts, err))
}

func lastMessage(restarts agentapi.Restarts, err error) agentapi.Message {
	last := agentapi.Message{Done: true, Restarts: restarts}
	diagnostics, badInput := diag.As(err)
	switch {
	case badInput:
		var messages []string
		for _, diagnostic := range diagnostics {
			messages = append(messages, diagnostic.Message)
		}
		last.BadInput = true
		last.Error = strings.Join(messages, "; ")
	case err != nil:
		last.Error = err.Error()
	}
	return last
}

func (s *session) send(message agentapi.Message) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.out, "%s%s\n", agentapi.Prefix, line)
	return err
}

func (s *session) do(ctx context.Context) (agentapi.Restarts, error) {
	if own := s.Installer.Build.Version; s.Version != own {
		return agentapi.Restarts{}, diag.Errorf("--node-binary is version %s, and deploy is %s", own, s.Version)
	}
	if s.Task == agentapi.Preview {
		return s.preview(ctx)
	}
	tasks := map[agentapi.Task]func(context.Context) error{
		agentapi.Install:        s.install,
		agentapi.Keys:           s.convergeKeys,
		agentapi.Reboot:         s.reboot,
		agentapi.RenewKubelet:   s.renewKubelet,
		agentapi.Confirm:        s.confirm,
		agentapi.Retire:         s.retire,
		agentapi.Snapshot:       s.snapshot,
		agentapi.AnnounceMember: s.changeMembers,
		agentapi.PromoteMember:  s.changeMembers,
		agentapi.RemoveMember:   s.changeMembers,
	}
	if tasks[s.Task] == nil {
		return agentapi.Restarts{}, diag.Errorf("--node-binary is another build, which has no task %q", s.Task)
	}
	return agentapi.Restarts{}, tasks[s.Task](ctx)
}
