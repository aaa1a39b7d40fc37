package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// scratch is where a sandbox mounts its memory. Every host has this directory, and it hides no program or library.
const scratch = "/proc"

// Start starts a command as the first process of a new sandbox. That process has to call Prepare.
func Start(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWNS |
			unix.CLONE_NEWCGROUP | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		// A terminal's interrupt would make the programs exit, as if they had refused their input.
		Setsid: true,
	}
	if err := command.Start(); err != nil {
		return denied(err)
	}
	return nil
}

// Prepare sets up the sandbox that this process is the first of, with these addresses on its loopback interface.
func Prepare(addresses []netip.Addr) error {
	if err := checkInside(); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return denied(err)
	}
	if err := mountMemory(scratch); err != nil {
		return denied(err)
	}
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return denied(err)
	}
	for _, address := range addresses {
		own := &netlink.Addr{IPNet: netlink.NewIPNet(address.AsSlice()), Flags: unix.IFA_F_NODAD}
		if err := netlink.AddrReplace(loopback, own); err != nil {
			return fmt.Errorf("adding %s to the sandbox's loopback interface: %w", address, err)
		}
	}
	return nil
}

// checkInside keeps Prepare from changing the mounts and addresses of a host, or of a container.
func checkInside() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	isNew := os.Getpid() == 1
	for _, i := range interfaces {
		isNew = isNew && i.Flags&net.FlagUp == 0
	}
	if !isNew {
		return errors.New("this is not the first process of a new sandbox")
	}
	return nil
}

func denied(err error) error {
	return fmt.Errorf("making a sandbox, which needs user namespaces: %w\n"+
		"Ubuntu allows them after `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and Docker with "+
		"`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`", err)
}
