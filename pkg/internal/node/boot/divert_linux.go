package boot

import (
	"errors"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// firstFiles is where to look for the listening socket, which an API server opens before it serves.
const firstFiles = 64

// divert has the kernel pass over the API server that listens on exactly this address,
// so that new connections go to the one on the wildcard while the old ones finish.
// Without it, a connection that is accepted in the instant before that server stops is dropped.
//
// It binds the socket to an interface that does not exist, which leaves nothing to undo.
func divert(address netip.AddrPort) error {
	names, _ := filepath.Glob("/proc/[0-9]*/comm") // the pattern is well formed
	var failure error
	for _, name := range names {
		if comm, _ := os.ReadFile(name); string(comm) == "kube-apiserver\n" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			failure = errors.Join(failure, divertProcess(pid, address))
		}
	}
	return failure
}

func divertProcess(pid int, address netip.AddrPort) error {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(process) }()
	for number := range firstFiles {
		file, err := unix.PidfdGetfd(process, number, 0)
		if errors.Is(err, unix.EBADF) {
			continue
		} else if err != nil {
			return err
		}
		if listensOn(file, address) {
			err = unix.SetsockoptInt(file, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, math.MaxInt32)
		}
		if err = errors.Join(err, unix.Close(file)); err != nil {
			return err
		}
	}
	return nil
}

func listensOn(file int, address netip.AddrPort) bool {
	listening, _ := unix.GetsockoptInt(file, unix.SOL_SOCKET, unix.SO_ACCEPTCONN) // 0 for what is no socket
	switch name, _ := unix.Getsockname(file); name := name.(type) {
	case *unix.SockaddrInet4:
		return listening == 1 && address == netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *unix.SockaddrInet6:
		return listening == 1 && address == netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port))
	}
	return false
}
