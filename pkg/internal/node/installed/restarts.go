package installed

import (
	"errors"

	"github.com/renderer/renderer/pkg/internal/node/host"
)

// TakeRestarts calls restart for each pending program. One for which that fails stays pending, and the others go on.
// It does nothing until an installation that has begun is finished. restart is called with the lock held.
func TakeRestarts(h host.Host, restart func(program string) error) error {
	return whenSettled(h, func(journal Journal) error {
		var failures error
		for _, program := range journal.Restarts {
			if err := restart(program); err != nil {
				failures = errors.Join(failures, err)
				continue
			}
			journal.Restarts = without(journal.Restarts, program)
			if err := journal.Write(h); err != nil {
				return errors.Join(failures, err)
			}
		}
		return failures
	})
}
