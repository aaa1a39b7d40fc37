package installed

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// RebootPending returns the paths that have changed since the host booted, and that take effect at its next boot.
func RebootPending(h host.Host) ([]string, error) {
	text, err := h.ReadFile(paths.RebootMark)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return ParseInventory(text), err
}

// MarkReboot adds to the paths that RebootPending returns. The caller holds the lock.
func MarkReboot(h host.Host, names []string) error {
	if len(names) == 0 {
		return nil
	}
	pending, err := RebootPending(h)
	if err != nil {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(pending, names))))
	return h.WriteFile(paths.RebootMark, []byte(strings.Join(all, "\n")+"\n"), 0o644)
}
