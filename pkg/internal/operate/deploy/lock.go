package deploy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Lock keeps two deploys apart. A deploy takes it on every control-plane node that answers, and goes on for as long
// as it has it on any. So it needs no API, and outlasts the reboot of one node.
type Lock interface {
	// Take takes it on one node, unless this deploy has it there.
	Take(ctx context.Context, target remote.Target) error
	Held() bool
	Release()
}

func (r *run) lockControlPlane(ctx context.Context) error {
	targets, err := r.Surveyor.ControlPlane()
	if err != nil {
		return err
	}
	return r.lockAll(ctx, targets)
}

// lockAnswering also covers a node that has rebooted, or that answers at another address than the config's.
func (r *run) lockAnswering(ctx context.Context) error {
	if r.DryRun {
		return nil
	}
	var targets []remote.Target
	for _, m := range r.machines(holdsLock) {
		targets = append(targets, m.Target)
	}
	return r.lockAll(ctx, targets)
}

func holdsLock(m *survey.Machine) bool {
	return m.Role == change.ControlPlane && m.Config != nil && m.Report != nil
}

// lockAll passes over a node that does not answer, which the survey reports.
func (r *run) lockAll(ctx context.Context, targets []remote.Target) error {
	for _, target := range targets {
		if err := r.Lock.Take(ctx, target); err != nil && !remote.IsUnreachable(err) {
			return err
		}
	}
	return nil
}

func (r *run) checkLock() error {
	if r.Lock.Held() {
		return nil
	}
	return errors.New("there is no connection to any control-plane node, so another deploy could have begun")
}

// lockScript holds a lock until its input ends, or falls silent. Nothing is left to clean up, however a deploy ends.
const lockScript remote.Script = `IFS= read -r file
IFS= read -r holder
command exec 9>>"$file" && command -v flock timeout >/dev/null || { echo "cannot lock $file" >&2; exit 1; }
flock --wait "$(head -c 2)" 9 || { printf 'render-lock busy %s\n' "$(cat "$file")"; exit; }
printf '%s\n' "$holder" >"$file"
echo render-lock held
while [ -n "$(timeout 90 head -c 1)" ]; do :; done`

const (
	// LockFile is where a node has the lock.
	LockFile = "/run/render-deploy.lock"
	// LockPatience lets the lock of a deploy that was just killed lapse.
	LockPatience   = 10 * time.Second
	heartbeatEvery = 15 * time.Second
)

// SSHLock is a Lock that is held by a connection to each node. It is safe for concurrent use.
type SSHLock struct {
	SSH  remote.SSH
	File string
	// Patience is how long to wait for another deploy, up to 99 seconds.
	Patience time.Duration
	// Holder is one line that tells the next deploy who has the lock.
	Holder string

	mutex sync.Mutex
	// sessions has the input of each script that is still running.
	sessions map[string]io.WriteCloser
	running  sync.WaitGroup
}

// Take returns once the node has said that this deploy has the lock.
func (l *SSHLock) Take(ctx context.Context, target remote.Target) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.sessions[target.Host] != nil {
		return nil
	}
	session, err := l.SSH.Start(ctx, target, lockScript)
	if err != nil {
		return err
	}
	// If this cannot be written, Wait says why.
	_, _ = fmt.Fprintf(session.In, "%s\n%s\n%02d", l.File, diag.Printable(l.Holder), int(l.Patience.Seconds()))
	answer := readLockAnswer(session.Out)
	if answer == "held" {
		if l.sessions == nil {
			l.sessions = map[string]io.WriteCloser{}
		}
		l.sessions[target.Host] = session.In
		l.running.Go(func() { l.hold(target.Host, session) })
		return nil
	}
	_ = session.In.Close() // Wait says what went wrong
	err = session.Wait()
	if holder, isBusy := strings.CutPrefix(answer, "busy "); isBusy {
		return fmt.Errorf("another deploy is at work, that of %s; run this again once it has ended", holder)
	}
	if err == nil {
		return fmt.Errorf("%s did not answer when asked for the lock", target.Host)
	}
	return err
}

// readLockAnswer passes over whatever the login shell prints.
func readLockAnswer(output io.Reader) string {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, answer, found := strings.Cut(lines.Text(), "render-lock "); found {
			return diag.Printable(answer)
		}
	}
	return ""
}

// hold keeps a session alive until it ends.
func (l *SSHLock) hold(host string, session remote.Session) {
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, session.Out) // however it ends, the lock is gone
		close(ended)
	}()
	heartbeat := time.NewTicker(heartbeatEvery)
	defer heartbeat.Stop()
	for alive := true; alive; {
		select {
		case <-heartbeat.C:
			_, _ = io.WriteString(session.In, ".") // likewise
		case <-ended:
			alive = false
		}
	}
	l.mutex.Lock()
	delete(l.sessions, host)
	l.mutex.Unlock()
	_ = session.In.Close()
	_ = session.Wait()
}

// Held reports whether the lock is held on any node.
func (l *SSHLock) Held() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.sessions) > 0
}

// Release returns once the nodes have let go.
func (l *SSHLock) Release() {
	l.mutex.Lock()
	for _, input := range l.sessions {
		_ = input.Close() // a connection that has broken holds no lock for long
	}
	l.mutex.Unlock()
	l.running.Wait()
}
