package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// programDir has a jail's one program. No PATH leads there, or anywhere, so the program can run no other.
const programDir = "/.program"

var (
	libraryDirs = []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store"}
	// There is no /proc for /dev/stdout to point into, so what a program writes there is lost.
	devices = map[string]string{
		"/dev/null":    "/dev/null",
		"/dev/stderr":  "/dev/null",
		"/dev/stdout":  "/dev/null",
		"/dev/urandom": "/dev/urandom",
	}
)

// Jail is a Root that is mounted in a sandbox, with one program in it.
type Jail struct {
	dir, program string
}

// NewJail mounts a root for the host's program at binary. It is for a process that has called Prepare.
func NewJail(binary string, root Root) (*Jail, error) {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	j := &Jail{dir: dir, program: filepath.Join(programDir, filepath.Base(binary))}
	if err := mountMemory(dir); err != nil {
		return nil, err
	}
	err = j.fill(root)
	if err == nil {
		err = j.shareFromHost(binary)
	}
	if err == nil {
		err = j.protect(root.Writable)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making the files of %s: %w", filepath.Base(binary), err), j.Close())
	}
	return j, nil
}

// Path returns where the sandbox's first process finds a file of the jail.
func (j *Jail) Path(name string) string { return filepath.Join(j.dir, filepath.Join("/", name)) }

// Command returns the program's command, with no environment but env.
func (j *Jail) Command(ctx context.Context, args, env []string) *exec.Cmd {
	command := exec.CommandContext(ctx, j.program, args...)
	command.Dir = "/"
	command.Env = append([]string{}, env...) // nil would inherit
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: j.dir}
	return command
}

// Close frees the files.
func (j *Jail) Close() error { return unix.Unmount(j.dir, unix.MNT_DETACH) }

func (j *Jail) fill(root Root) error {
	for _, dir := range slices.Concat(root.Dirs, root.Writable) {
		if err := os.MkdirAll(j.Path(dir), 0o700); err != nil {
			return err
		}
	}
	for name, data := range root.Files {
		if err := j.write(name, data); err != nil {
			return err
		}
	}
	return nil
}

func (j *Jail) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(j.Path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(j.Path(name), data, 0o700)
}

// shareFromHost comes after every write, so that none can land in a directory of the host's.
func (j *Jail) shareFromHost(binary string) error {
	if err := j.shareFile(binary, j.program); err != nil {
		return err
	}
	for name, source := range devices {
		if err := j.shareFile(source, name); err != nil {
			return err
		}
	}
	// A kubelet refuses some settings unless it finds cgroup v2, as the nodes have.
	const cgroups = "/sys/fs/cgroup"
	if err := os.MkdirAll(j.Path(cgroups), 0o700); err != nil {
		return err
	}
	if err := unix.Mount("none", j.Path(cgroups), "cgroup2", unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("mounting cgroup v2: %w", err)
	}
	for _, dir := range libraryDirs {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(j.Path(dir), 0o700); err != nil {
			return err
		}
		if err := bindReadOnly(dir, j.Path(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (j *Jail) shareFile(source, name string) error {
	if err := j.write(name, nil); err != nil {
		return err
	}
	return bindReadOnly(source, j.Path(name))
}

// protect makes all read-only but some directories, each of which becomes a mount of its own for that.
func (j *Jail) protect(writable []string) error {
	if slices.Contains(writable, "/") {
		return nil
	}
	for _, dir := range writable {
		if err := bind(j.Path(dir), j.Path(dir)); err != nil {
			return err
		}
	}
	return makeReadOnly(j.dir, 0)
}

func mountMemory(dir string) error { return unix.Mount("none", dir, "tmpfs", 0, "") }

func bind(source, target string) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", source, err)
	}
	return nil
}

func bindReadOnly(source, target string) error {
	if err := bind(source, target); err != nil {
		return err
	}
	return makeReadOnly(target, unix.AT_RECURSIVE)
}

func makeReadOnly(mount string, flags uint) error {
	err := unix.MountSetattr(unix.AT_FDCWD, mount, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err != nil {
		return fmt.Errorf("making a mount read-only, which needs Linux 5.12: %w", err)
	}
	return nil
}
