package agent

import (
	"context"
	"errors"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/accounts"
)

// loginPatience bounds the wait for deploy's answer. When the operator's network goes away, sshd may keep the
// connection open for hours, and the keys that were taken out may be the only ones that work.
const loginPatience = 2 * time.Minute

func (s *session) convergeKeys(context.Context) error {
	m, err := machine.Decode(s.Config)
	if err != nil {
		return err
	}
	user := machine.System(machine.OSOf(m.Contents)).User
	return accounts.Converge(s.Installer.Host, user, m.SSHKeys(), s.askForLogin, s.log)
}

// askForLogin has deploy prove that it can still log in.
func (s *session) askForLogin() error {
	if err := s.send(agentapi.Message{WantsLogin: true}); err != nil {
		return err
	}
	select {
	case <-time.After(loginPatience):
		return errors.New("deploy does not answer")
	case answer, answered := <-s.answers:
		switch {
		case !answered:
			return errors.New("deploy has gone away")
		case answer != agentapi.LoginWorks:
			return errors.New(answer)
		}
		return nil
	}
}
