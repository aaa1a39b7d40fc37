package render

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// inParallel works on the items with all cores. Its results keep their order, and its error is that of the first item that has one.
func inParallel[Item, Result any](items []Item, work func(Item) (Result, error)) ([]Result, error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = work(item)
			return nil
		})
	}
	return results, cmp.Or(append(errs, group.Wait())...)
}
