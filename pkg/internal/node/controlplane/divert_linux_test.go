package controlplane

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDivertTakesOnlyTheSocketOnThatAddress(t *testing.T) {
	listen := func() *net.TCPListener {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	dial := func(listener net.Listener) error {
		connection, err := net.Dial("tcp4", listener.Addr().String())
		if err != nil {
			return err
		}
		return connection.Close()
	}
	diverted := listen()
	other := listen()
	err := divert(os.Getpid(), netip.MustParseAddrPort(diverted.Addr().String()))
	for _, refusal := range []error{unix.ENOSYS, unix.EPERM, unix.ENOPROTOOPT} {
		if errors.Is(err, refusal) {
			t.Skipf("this kernel or container does not allow it: %v", err)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := dial(diverted); !NotListening(err) {
		t.Errorf("dialling the diverted socket: got %v", err)
	}
	if err := dial(other); err != nil {
		t.Errorf("dialling the other socket: got %v", err)
	}
}
