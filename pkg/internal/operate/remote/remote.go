// Package remote runs scripts on machines as root, through the user's own ssh.
//
// A script is a constant of this program. Whatever varies, be it a name, a path or a key, goes to its standard input,
// so it is never code for a shell and never on a command line. No option that is added here weakens the checking
// of host keys, and ssh is never allowed to prompt.
package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Script is a program for sh. Only constants have this type.
type Script string

// Target is a login on a machine.
type Target struct {
	Host string
	// User is empty if ssh's own config decides.
	User string
}

func (t Target) String() string {
	if t.User == "" {
		return t.Host
	}
	return t.User + "@" + t.Host
}

// SSH is the user's ssh.
type SSH struct {
	// Command is a command line for the local shell, to which ssh's arguments are added. "" means ssh.
	Command string
	// fresh keeps ssh from using a connection that is already open.
	fresh bool
}

// Login proves that the target accepts a new connection, and that it leads to root.
func (s SSH) Login(ctx context.Context, target Target) error {
	s.fresh = true
	_, err := s.Run(ctx, target, "true", nil)
	return err
}

// retries is how often Run dials again when it is turned away. By default an sshd starts to drop connections at ten
// unfinished logins, which a jump host has at once.
const retries = 6

// Run runs a script with this input, and returns what it printed. The script has to be safe to repeat.
func (s SSH) Run(ctx context.Context, target Target, script Script, input []byte) ([]byte, error) {
	for try := 0; ; try++ {
		output, err := s.runOnce(ctx, target, script, input)
		failure, unreachable := errors.AsType[*Unreachable](err)
		if !unreachable || !failure.turnedAway() || try == retries {
			return output, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(rand.N(50 * time.Millisecond << try)):
		}
	}
}

func (s SSH) runOnce(ctx context.Context, target Target, script Script, input []byte) ([]byte, error) {
	command, err := s.command(ctx, target, script)
	if err != nil {
		return nil, err
	}
	var output, complaints bytes.Buffer
	command.Stdin = bytes.NewReader(input)
	command.Stdout = &output
	command.Stderr = &complaints
	err = command.Run()
	return output.Bytes(), s.explain(ctx, target, err, complaints.String())
}

// Session is a script that is running. Closing In ends its input.
type Session struct {
	In  io.WriteCloser
	Out io.Reader
	// Wait returns how it ended. It is called once, after the last read from Out.
	Wait func() error
}

// Start runs a script, and does not wait for it.
func (s SSH) Start(ctx context.Context, target Target, script Script) (Session, error) {
	command, err := s.command(ctx, target, script)
	if err != nil {
		return Session{}, err
	}
	var complaints bytes.Buffer
	command.Stderr = &complaints
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return Session{}, err
	}
	// The process may be a shell, whose ssh would outlive it and keep the pipes open.
	command.Cancel = func() error { return errors.Join(in.Close(), out.Close(), command.Process.Kill()) }
	if err := command.Start(); err != nil {
		return Session{}, err
	}
	wait := func() error {
		err := command.Wait()
		return s.explain(ctx, target, err, complaints.String())
	}
	return Session{In: in, Out: out, Wait: wait}, nil
}

func (s SSH) command(ctx context.Context, target Target, script Script) (*exec.Cmd, error) {
	if target.Host == "" || strings.HasPrefix(target.Host, "-") {
		return nil, fmt.Errorf("%q is no host that ssh could dial", target.Host)
	}
	args := []string{
		"-T",
		"-o", "BatchMode=yes",
		"-o", "ConnectTimeout=10",
		"-o", "ServerAliveInterval=10",
		"-o", "ServerAliveCountMax=6",
	}
	if s.fresh {
		// Unlike -o ControlPath, this also wins over an option in the user's own command.
		args = append(args, "-S", "none")
	}
	if target.User != "" {
		args = append(args, "-l", target.User)
	}
	args = append(args, target.Host, asRoot(target, script))

	command := exec.CommandContext(ctx, "ssh", args...)
	if s.Command != "" {
		command = exec.CommandContext(ctx, "sh", slices.Concat([]string{"-c", s.commandLine(), "ssh"}, args)...)
	}
	// The ssh that dials a jump host inherits no BatchMode. This has each of its questions answered with no.
	command.Env = append(command.Environ(), "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false")
	// A connection that ssh keeps open for later holds on to the pipes.
	command.WaitDelay = time.Second
	return command, nil
}

func (s SSH) commandLine() string { return s.Command + ` "$@"` }

// asRoot returns the command line for the login shell.
func asRoot(target Target, script Script) string {
	line := "sh -c '" + strings.ReplaceAll(string(script), "'", `'\''`) + "'"
	if target.User == "root" {
		return line
	}
	return "sudo -n " + line
}
