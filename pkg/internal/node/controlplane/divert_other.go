//go:build !linux

package controlplane

import (
	"errors"
	"net/netip"
)

// divert is only for control-plane nodes, which run Linux.
func divert(int, netip.AddrPort) error { return errors.ErrUnsupported }
