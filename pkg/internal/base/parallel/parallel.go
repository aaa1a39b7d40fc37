// Package parallel spreads independent work over all cores. Its results never depend on which item finishes first.
package parallel

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map calls work for each item. The results keep the items' order, and the error is that of the first item
// that has one.
func Map[Item, Result any](items []Item, work func(Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return results, cmp.Or(errs...)
}

// Each is Map for work that has no result.
func Each[Item any](items []Item, work func(Item) error) error {
	_, err := Map(items, func(item Item) (struct{}, error) { return struct{}{}, work(item) })
	return err
}
