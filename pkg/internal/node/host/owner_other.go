//go:build !unix

package host

import (
	"io/fs"

	"github.com/renderer/renderer/pkg/internal/base/durable"
)

func ownerOf(fs.FileInfo) *durable.Owner { return nil }
