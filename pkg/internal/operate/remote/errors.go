package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// sshFailed is the exit status of ssh itself, as opposed to that of the script.
const sshFailed = 255

// Unreachable means that ssh could not log in, or lost its connection.
type Unreachable struct {
	Target Target
	// Said is what ssh printed.
	Said string
}

func (u *Unreachable) Error() string {
	reason := cmp.Or(u.jumpProblem(), lastLine(u.Said), "the connection was lost")
	message := fmt.Sprintf("ssh to %s failed: %s", u.Target, reason)
	switch {
	case strings.Contains(u.Said, "IDENTIFICATION HAS CHANGED"):
		return message + " Its host key has changed; if you have made the machine anew, run: ssh-keygen -R " +
			u.Target.Host
	case strings.Contains(u.Said, "Host key verification failed"):
		return message + " Check its host key and add it to known_hosts, as a first `ssh " + u.Target.String() +
			"` does"
	case strings.Contains(u.Said, "Permission denied"):
		return message + " Load your key with ssh-add, or name another user with --ssh-user"
	}
	return message
}

// turnedAway is true if sshd, or a jump host, dropped the connection because it had too many at once.
// Some releases of OpenSSH say only who closed it.
func (u *Unreachable) turnedAway() bool {
	dropped := strings.Contains(u.Said, "_exchange_identification") || strings.Contains(u.Said, "Connection closed by ")
	return dropped && u.jumpProblem() == "" && !u.refused()
}

// refused is true if a machine, or the jump host before it, has been reached and the login has failed.
func (u *Unreachable) refused() bool {
	return strings.Contains(u.Said, "Host key verification failed") || strings.Contains(u.Said, "Permission denied")
}

// jumpProblem says why the jump host, or the machine behind it, was not reached. ssh's last line does not.
func (u *Unreachable) jumpProblem() string {
	for line := range strings.Lines(u.Said) {
		if strings.Contains(line, ": open failed: ") || strings.HasPrefix(line, "ssh: ") {
			return lastLine(line)
		}
	}
	return ""
}

// IsUnreachable reports whether an error is ssh's own.
func IsUnreachable(err error) bool {
	_, is := errors.AsType[*Unreachable](err)
	return is
}

// explain turns the end of a process into an error for people.
func (s SSH) explain(ctx context.Context, target Target, err error, said string) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	complaint := lastLine(said)
	if strings.HasPrefix(complaint, "sudo: unable to resolve host") { // it runs the command all the same
		complaint = ""
	}
	switch {
	case !exited:
		return fmt.Errorf("running ssh: %w", err)
	case exit.ExitCode() == sshFailed:
		return &Unreachable{Target: target, Said: said}
	case strings.HasPrefix(complaint, "sudo:"), strings.Contains(complaint, " sudo: "):
		return fmt.Errorf("%s needs sudo with no password, or --ssh-user root: %s", target, complaint)
	}
	return fmt.Errorf("on %s: %s", target.Host, cmp.Or(complaint, exit.Error()))
}

// lastLine returns the last line of a machine's text that is not blank, fit to be printed.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return diag.Printable(text[strings.LastIndexByte(text, '\n')+1:])
}
