package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// Cgroup names a cgroup below the caller's own, in every hierarchy.
type Cgroup string

// hierarchy is one mounted hierarchy of cgroups.
type hierarchy struct {
	mount       string
	controllers string // empty for version 2
	own         string // the directory of this process's cgroup
}

func hierarchies() ([]hierarchy, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var all []hierarchy
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines {
		fields := strings.SplitN(line, ":", 3)
		h := hierarchy{mount: filepath.Join(cgroupRoot, strings.TrimPrefix(fields[1], "name=")), controllers: fields[1]}
		if h.controllers == "" && len(lines) > 1 {
			h.mount = filepath.Join(cgroupRoot, "unified")
		}
		h.own = filepath.Join(h.mount, fields[2])
		if _, err := os.Stat(filepath.Join(h.own, "cgroup.procs")); err == nil {
			all = append(all, h)
		}
	}
	return all, nil
}

// Enter moves this process into the cgroup, and makes that the root of a new cgroup
// namespace. The namespace is this thread's alone until it calls exec. The result
// mounts the hierarchies, as the namespace sees them, below a root directory.
func (c Cgroup) Enter() (mount func(root string) error, err error) {
	runtime.LockOSThread()
	all, err := hierarchies()
	if err != nil {
		return nil, err
	}
	for _, h := range all {
		if err := h.join(filepath.Join(h.own, string(c))); err != nil {
			return nil, err
		}
	}
	return func(root string) error { return mountHierarchies(root, all) }, unix.Unshare(unix.CLONE_NEWCGROUP)
}

func (h hierarchy) join(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if h.controllers == "cpuset" { // a new one has no processor and no memory
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(h.own, name))
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, name), value, 0); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0)
}

func mountHierarchies(root string, all []hierarchy) error {
	if all[0].mount != cgroupRoot {
		if err := unix.Mount("tmpfs", filepath.Join(root, cgroupRoot), "tmpfs", 0, "mode=755"); err != nil {
			return err
		}
	}
	for _, h := range all {
		target := filepath.Join(root, h.mount)
		kind := "cgroup"
		options := h.controllers
		if h.controllers == "" {
			kind = "cgroup2"
		} else if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		if err := errors.Join(os.MkdirAll(target, 0o755), unix.Mount(kind, target, kind, 0, options)); err != nil {
			return fmt.Errorf("mounting %s: %w", target, err)
		}
	}
	return nil
}

// Processes returns the processes that are in the cgroup in any hierarchy.
func (c Cgroup) Processes() []int {
	var pids []int
	all, _ := hierarchies() // with none, there is no process
	for _, h := range all {
		list, _ := os.ReadFile(filepath.Join(h.own, string(c), "cgroup.procs"))
		for field := range strings.FieldsSeq(string(list)) {
			pid, err := strconv.Atoi(field)
			if err != nil || pid <= 1 {
				continue
			}
			if !slices.Contains(pids, pid) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// Thawing runs wait, which waits for killed processes, and meanwhile thaws the cgroup and all
// below it. runc freezes a container for a moment, and under cgroup v1 a frozen process cannot die.
func (c Cgroup) Thawing(wait func()) {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	all, _ := hierarchies() // with none, nothing is frozen
	for {
		select {
		case <-done:
			return
		case <-time.After(500 * time.Millisecond):
		}
		for _, h := range all {
			_ = filepath.WalkDir(filepath.Join(h.own, string(c)), func(name string, _ fs.DirEntry, _ error) error {
				if filepath.Base(name) == "freezer.state" {
					_ = os.WriteFile(name, []byte("THAWED"), 0)
				}
				return nil
			})
		}
	}
}

// Remove removes the cgroup and all below it, once its killed processes are gone.
func (c Cgroup) Remove() error {
	all, err := hierarchies()
	for _, h := range all {
		deadline := time.Now().Add(30 * time.Second)
		for {
			failed := removeDirs(filepath.Join(h.own, string(c)))
			if failed == nil || time.Now().After(deadline) {
				err = errors.Join(err, failed)
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return err
}

func removeDirs(top string) error {
	var dirs []string
	err := filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && len(dirs) == 0 {
		return nil
	}
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}
