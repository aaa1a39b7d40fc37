package controlplane

import (
	"errors"
	"math"
	"net/netip"

	"golang.org/x/sys/unix"
)

// firstFiles is how far to look for the listening socket, which an API server opens before it serves.
const firstFiles = 64

// divert binds the listening socket to an interface that does not exist, which leaves nothing to undo.
func divert(pid int, address netip.AddrPort) error {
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
		if err := errors.Join(divertSocket(file, address), unix.Close(file)); err != nil {
			return err
		}
	}
	return nil
}

// divertSocket leaves alone any file but the socket that listens on this address.
func divertSocket(file int, address netip.AddrPort) error {
	listening, _ := unix.GetsockoptInt(file, unix.SOL_SOCKET, unix.SO_ACCEPTCONN) // 0 for what is no socket
	if listening != 1 || localAddress(file) != address {
		return nil
	}
	return unix.SetsockoptInt(file, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, math.MaxInt32)
}

func localAddress(socket int) netip.AddrPort {
	name, _ := unix.Getsockname(socket)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port))
	}
	return netip.AddrPort{}
}
