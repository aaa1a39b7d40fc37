package remote_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
)

var target = remote.Target{Host: "w0.invalid", User: "core"}

// logIn runs ssh's last argument as sshd would.
const logIn = `for line; do :; done; exec sh -c "$line"`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got the error %v, want %q", err, message)
	}
}

// fakeSSH puts a script on the PATH as ssh, beside a sudo that changes nothing. It returns a function that gives the
// arguments of each run so far.
func fakeSSH(t *testing.T, script string) (runs func() [][]string) {
	dir := t.TempDir()
	const note = `printf '%s\0' "$@" END >>"$0.runs"` + "\n"
	check(t, os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\n"+note+script), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, "sudo"), []byte("#!/bin/sh\nshift\nexec \"$@\""), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() [][]string {
		text, _ := os.ReadFile(filepath.Join(dir, "ssh.runs"))
		var all [][]string
		for run := range strings.SplitSeq(string(text), "\x00END\x00") {
			all = append(all, strings.Split(run, "\x00"))
		}
		return all[:len(all)-1]
	}
}

func TestArguments(t *testing.T) {
	options := strings.Fields(
		"-T -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10 -o ServerAliveCountMax=6")
	for name, c := range map[string]struct {
		command, user string
		before, after []string
	}{
		"a user needs sudo":    {user: "core", after: []string{"-l", "core", target.Host, "sudo -n sh -c 'id'"}},
		"root does not":        {user: "root", after: []string{"-l", "root", target.Host, "sh -c 'id'"}},
		"ssh's config decides": {after: []string{target.Host, "sudo -n sh -c 'id'"}},
		"the user's options come first, and so win": {
			command: "ssh -F 'my config'",
			before:  []string{"-F", "my config"},
			user:    "$(echo x) *",
			after:   []string{"-l", "$(echo x) *", target.Host, "sudo -n sh -c 'id'"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			runs := fakeSSH(t, "")
			login := remote.Target{Host: target.Host, User: c.user}
			_, err := remote.SSH{Command: c.command}.Run(t.Context(), login, "id", []byte("a key"))
			check(t, err)
			wantEqual(t, [][]string{slices.Concat(c.before, options, c.after)}, runs())
		})
	}
}

func TestOnlyLoginInsistsOnANewConnection(t *testing.T) {
	runs := fakeSSH(t, logIn)
	var ssh remote.SSH
	check(t, ssh.Login(t.Context(), target))
	_, err := ssh.Run(t.Context(), target, "true", nil)
	check(t, err)
	wantEqual(t, true, strings.Contains(strings.Join(runs()[0], " "), " -S none "))
	wantEqual(t, false, slices.Contains(runs()[1], "-S"))
}

func TestAJumpHostCannotPrompt(t *testing.T) {
	fakeSSH(t, `echo "$SSH_ASKPASS_REQUIRE $SSH_ASKPASS"`)
	t.Setenv("SSH_ASKPASS", "/usr/bin/dialog")
	for _, command := range []string{"", "ssh -J jump.invalid"} {
		output, err := remote.SSH{Command: command}.Run(t.Context(), target, "true", nil)
		check(t, err)
		wantEqual(t, "force false\n", string(output))
	}
}

func TestScriptAndInputArriveUnchanged(t *testing.T) {
	fakeSSH(t, logIn)
	const input = "it's $(echo code) `echo code` * \\n \x00\xff"
	output, err := remote.SSH{}.Run(t.Context(), target, "printf '%s\\n' 'a  $b' \"c'd\"\ncat", []byte(input))
	check(t, err)
	wantEqual(t, "a  $b\nc'd\n"+input, string(output))
}

func TestAHostIsNeverAnOption(t *testing.T) {
	runs := fakeSSH(t, "")
	for _, host := range []string{"", "-V"} {
		_, err := remote.SSH{}.Run(t.Context(), remote.Target{Host: host}, "true", nil)
		wantError(t, err, "is no host")
		_, err = remote.SSH{}.Start(t.Context(), remote.Target{Host: host}, "true")
		wantError(t, err, "is no host")
	}
	wantEqual(t, 0, len(runs()))
}

func TestErrorsSayWhatToDo(t *testing.T) {
	const (
		failed     = "ssh to core@w0.invalid failed: "
		jumpClosed = "\r\nkex_exchange_identification: Connection closed by remote host\r\n" +
			"Connection closed by UNKNOWN port 65535\r\n"
	)
	for _, c := range []struct{ status, said, want string }{
		{"255", "", failed + "the connection was lost"},
		{"255", "ssh: connect to host w0 port 22: No route\r\n", failed + "ssh: connect to host w0 port 22: No route"},
		{"255", "Host key verification failed.\r\n", "known_hosts, as a first `ssh core@w0.invalid` does"},
		{"255", "HOST IDENTIFICATION HAS CHANGED!\nHost key verification failed.", "run: ssh-keygen -R w0.invalid"},
		{"255", "core@w0: Permission denied (publickey).", "(publickey). Load your key with ssh-add"},
		{"255", "me@jump: Permission denied (publickey)." + jumpClosed, "Load your key with ssh-add"},
		{"255", "channel 0: open failed: connect failed: No route" + jumpClosed, "connect failed: No route"},
		{"255", "ssh: Could not resolve hostname jump" + jumpClosed, failed + "ssh: Could not resolve hostname jump"},
		{"1", "sudo: a password is required\n", "core@w0.invalid needs sudo with no password, or --ssh-user root"},
		{"127", "bash: line 1: sudo: command not found\n", "core@w0.invalid needs sudo with no password"},
		{"137", "sudo: unable to resolve host w0: Name or service not known\n", "on w0.invalid: exit status 137"},
		{"1", "Welcome\nno \x1b[2Jspace\n\n", "on w0.invalid: no  [2Jspace"},
		{"7", "", "on w0.invalid: exit status 7"},
	} {
		t.Run(c.want, func(t *testing.T) {
			runs := fakeSSH(t, `printf %s "$SAID" >&2; exit `+c.status)
			t.Setenv("SAID", c.said)
			_, err := remote.SSH{}.Run(t.Context(), target, "true", nil)
			wantError(t, err, c.want)
			wantEqual(t, c.status == "255", remote.IsUnreachable(err))
			wantEqual(t, 1, len(runs()))
		})
	}
}

func TestABusyServerIsDialledAgain(t *testing.T) {
	for _, said := range []string{
		"kex_exchange_identification: read: Connection reset by peer",
		"Connection closed by 192.0.2.1 port 22",
	} {
		runs := fakeSSH(t, `echo >>"$0.tries"; [ $(wc -l <"$0.tries") -gt 3 ] && exec cat
			echo "`+said+`" >&2; exit 255`)
		output, err := remote.SSH{}.Run(t.Context(), target, "cat", []byte("input"))
		check(t, err)
		wantEqual(t, "input", string(output))
		wantEqual(t, 4, len(runs()))
	}
}

func TestAServerThatStaysBusyIsGivenUp(t *testing.T) {
	runs := fakeSSH(t, `echo "Connection closed by 192.0.2.1 port 22" >&2; exit 255`)
	wantError(t, remote.SSH{}.Login(t.Context(), target), "Connection closed by")
	wantEqual(t, 7, len(runs()))
}

func TestSessionConverses(t *testing.T) {
	fakeSSH(t, logIn)
	session, err := remote.SSH{}.Start(t.Context(), target, `read -r a; echo "got $a"; cat; echo broken >&2; exit 1`)
	check(t, err)
	_, err = io.WriteString(session.In, "this\n")
	check(t, err)
	line, err := bufio.NewReader(session.Out).ReadString('\n')
	check(t, err)
	wantEqual(t, "got this\n", line)
	check(t, session.In.Close())
	wantError(t, session.Wait(), "on w0.invalid: broken")
}

func TestCancellingEndsASessionWhoseSSHIsAShellsChild(t *testing.T) {
	fakeSSH(t, "echo up; cat; true")
	ctx, cancel := context.WithCancelCause(t.Context())
	session, err := remote.SSH{Command: "ssh"}.Start(ctx, target, "true")
	check(t, err)
	_, err = session.Out.Read(make([]byte, 1))
	check(t, err)
	cancel(errors.New("interrupted"))
	_, _ = io.Copy(io.Discard, session.Out)
	wantError(t, session.Wait(), "interrupted")
}

func TestCheckRefusesWhatCouldNeverRun(t *testing.T) {
	runs := fakeSSH(t, "")
	for _, command := range []string{"", "ssh -F 'a b'", "A=b ssh", "exec ssh", `"$MY_SSH" -v`, "~/bin/ssh"} {
		check(t, remote.SSH{Command: command}.Check())
	}
	wantRefusal := func(command, message string) {
		t.Helper()
		err := remote.SSH{Command: command}.Check()
		wantError(t, err, message)
		_, badInput := diag.As(err)
		wantEqual(t, true, badInput)
	}
	wantRefusal("shh -v", "--ssh names shh, and there is no such program")
	wantRefusal("./no/ssh", "--ssh names ./no/ssh")
	wantRefusal("ssh -F 'open", "--ssh is no command line for sh")
	wantEqual(t, 0, len(runs()))

	t.Setenv("PATH", t.TempDir())
	wantRefusal("", "extract --to render")
	wantRefusal("ssh -v", "extract --to render")
	_, err := remote.SSH{}.Run(t.Context(), target, "true", nil)
	wantError(t, err, "running ssh")
}
