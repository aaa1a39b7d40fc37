package installed

import "github.com/renderer/renderer/pkg/internal/node/host"

// Retired returns the files that the config no longer has, and that stay until no pod names them.
func Retired(h host.Host) ([]string, error) {
	journal, err := ReadJournal(h)
	return journal.Retired, err
}

// RemoveRetired gives back to the host each retired file that is no longer named, and returns their paths.
// It does nothing until an installation that has begun is finished. stillNamed is called with the lock held.
func RemoveRetired(h host.Host, stillNamed func(path string) bool) (removed []string, err error) {
	err = whenSettled(h, func(journal Journal) error {
		for _, name := range journal.Retired {
			if stillNamed(name) {
				continue
			}
			if err := GiveBack(h, name); err != nil {
				return err
			}
			journal.Retired = without(journal.Retired, name)
			if err := journal.Write(h); err != nil {
				return err
			}
			removed = append(removed, name)
			if err := DropOriginal(h, name); err != nil {
				return err
			}
		}
		return nil
	})
	return removed, err
}
