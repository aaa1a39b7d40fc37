// Package sandbox runs a test in namespaces of its own: a network with no route out,
// private mounts, processes that end with the test, and cgroups below the caller's.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The test binary starts itself again with these set.
const (
	enterVariable   = "RENDER_LAB_ENTER"   // the cgroup to enter
	scratchVariable = "RENDER_LAB_SCRATCH" // the directory that the caller removes afterwards
)

// Inside reports whether this process is in a sandbox.
func Inside() bool { return os.Getenv(scratchVariable) != "" }

// Enter runs the calling test or benchmark again in a sandbox, and returns false once that has
// ended. In the sandbox it returns true. So what comes before it can use the network,
// and has to be quick the second time.
func Enter(t testing.TB) bool {
	t.Helper()
	if Inside() {
		return true
	}
	if os.Getuid() != 0 {
		t.Fatal("the lab needs root")
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := runInside(interrupted, selecting(t))
	if interrupted.Err() != nil {
		fmt.Println("interrupted; the lab is cleaned up")
		os.Exit(1)
	}
	stop()
	if err != nil {
		t.Fatalf("in the sandbox: %v", err)
	}
	return false
}

const prefix = "render-lab-"

// selecting returns the flags that make the test binary run only this test, or this benchmark once.
func selecting(t testing.TB) []string {
	var parts []string
	for part := range strings.SplitSeq(t.Name(), "/") {
		parts = append(parts, "^"+regexp.QuoteMeta(part)+"$")
	}
	pattern := strings.Join(parts, "/")
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		return []string{"-test.run=^$", "-test.benchtime=1x", "-test.bench=" + pattern}
	}
	return []string{"-test.run=" + pattern}
}

func runInside(ctx context.Context, flags []string) (err error) {
	scratch, err := os.MkdirTemp("", prefix)
	if err != nil {
		return err
	}
	cgroup := Cgroup(fmt.Sprint(prefix, os.Getpid()))
	defer func() { err = errors.Join(err, cgroup.Remove(), os.RemoveAll(scratch)) }()

	command := exec.CommandContext(ctx, "/proc/self/exe", append(flags, "-test.v", "-test.timeout=3h")...)
	command.Env = append(os.Environ(), enterVariable+"="+string(cgroup), scratchVariable+"="+scratch, "TMPDIR="+scratch)
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
		Setsid:     true, // so that an interrupt reaches only the process that cleans up
	}
	runtime.LockOSThread() // Pdeathsig follows the thread that forked
	defer runtime.UnlockOSThread()
	if err := os.Chmod(scratch, 0o755); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		cgroup.Thawing(func() { err = <-ended })
	}
	return err
}

// Init finishes entering a sandbox, if this process is doing so. TestMain calls it first.
func Init() {
	cgroup := Cgroup(os.Getenv(enterVariable))
	if cgroup == "" {
		return
	}
	err := enter(cgroup)
	fmt.Fprintln(os.Stderr, "entering the sandbox:", err)
	os.Exit(1)
}

// enter returns only if it fails.
func enter(cgroup Cgroup) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return err
	}
	mountCgroups, err := cgroup.Enter()
	if err != nil {
		return err
	}
	err = errors.Join(unix.Mount("sysfs", "/sys", "sysfs", 0, ""), mountCgroups("/"), os.Unsetenv(enterVariable))
	if err != nil {
		return err
	}
	if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return syscall.Exec("/proc/self/exe", os.Args, os.Environ())
}

// Run runs a command, and fails the test if it does.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}
