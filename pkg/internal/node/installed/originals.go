package installed

import (
	"errors"
	"io/fs"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Originals has a copy of each of the host's own files and links, as it was when an installation took its place.
// The copy is not kept beside the original, where a program that reads the whole directory might still use it.
const Originals = paths.State + "/replaced"

// Original returns what the host had at a path that is now the config's, or nil if it had nothing there.
func Original(h host.Host, name string) (*host.Entry, error) {
	original, err := h.ReadEntry(Originals + name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &original, nil
}

// GiveBack leaves a path as the host had it. The copy stays, so that doing this twice does no harm.
func GiveBack(h host.Host, name string) error {
	original, err := Original(h, name)
	if err != nil {
		return err
	}
	if original == nil {
		return h.Remove(name)
	}
	return h.WriteEntry(name, *original)
}
