//go:build !linux

package boot

import (
	"errors"
	"net/netip"
)

// divert is only for control-plane nodes, which run Linux.
func divert(netip.AddrPort) error { return errors.ErrUnsupported }
