//go:build unix

package host

import (
	"io/fs"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/durable"
)

func ownerOf(info fs.FileInfo) *durable.Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return &durable.Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
}
