// Package apply brings a running cluster to a rendered output.
//
// It changes nothing until the API has validated every object that it can. It enters an object in the cluster's
// applied set before it creates it, and prunes only what that set lists: credentials first of all, and the rest
// last of all. It keeps no other state that a rerun needs, so it is safe to kill at any point.
package apply

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Applier takes one output to one cluster. Run does all of that for a running cluster. The bootstrap
// of a new one calls Begin, ApplyDirs and BeginAddons, with its own steps in between.
type Applier struct {
	API    *kube.Client
	Assets *Assets
	Clock  clock.Clock
	Log    progress.Log
}

// Begin enters the output in the applied set of a new cluster.
func (a Applier) Begin(ctx context.Context) error {
	return a.until(ctx, storingAppliedSet, func(ctx context.Context) error {
		applied, err := readAppliedSet(ctx, a.API)
		if err != nil {
			return err
		}
		applied.enter(a.Assets)
		return applied.write(ctx, a.API)
	})
}

// ApplyDirs applies the objects in some directories of the output.
func (a Applier) ApplyDirs(ctx context.Context, dirs ...string) error {
	b := a.batchOf(dirs...)
	if err := b.apply(ctx); err != nil {
		return err
	}
	b.logApplied()
	return nil
}

const takingRecord = "the API to take the record"

// Finish records that the cluster is at this output.
func (a Applier) Finish(ctx context.Context, poolsPending bool) error {
	return a.until(ctx, takingRecord, func(ctx context.Context) error { return a.recordFinished(ctx, poolsPending) })
}

func (a Applier) recordFinished(ctx context.Context, poolsPending bool) error {
	return a.setRecord(ctx, map[string]*string{
		record.BootstrappedKey:  new("true"),
		record.RevisionKey:      new(a.Assets.Revision),
		record.PoolsPendingKey:  new(strconv.FormatBool(poolsPending)),
		record.AddonsPendingKey: nil,
	})
}

// setRecord sets keys of the record's ConfigMap, and removes those whose value is nil.
func (a Applier) setRecord(ctx context.Context, data map[string]*string) error {
	return kube.Merge(ctx, a.API, kube.RecordConfigMap, map[string]map[string]*string{"data": data})
}

func (a Applier) until(ctx context.Context, what string, done func(context.Context) error) error {
	return a.Log.Until(ctx, a.Clock, what, done)
}

// within is until with a limit of its own, after which it returns the last error.
func (a Applier) within(ctx context.Context, limit time.Duration, what string, done func(context.Context) error) error {
	began := a.Clock.Now()
	var gaveUp error
	err := a.until(ctx, what, func(ctx context.Context) error {
		err := done(ctx)
		if err == nil || isFinal(err) || a.Clock.Now().Sub(began) < limit {
			return err
		}
		gaveUp = fmt.Errorf("gave up after %.0f s of waiting for %s: %w", limit.Seconds(), what, err)
		return nil
	})
	if err != nil {
		return err
	}
	return gaveUp
}

// readPatience is how long a run that has changed nothing yet waits for one answer. After its first write it
// waits for as long as it may, since then it may itself be the reason that the API is away.
const readPatience = time.Minute

// ask repeats a read that comes before the first write.
func (a Applier) ask(ctx context.Context, what string, read func(context.Context) error) error {
	return a.within(ctx, readPatience, what, read)
}

// isFinal reports whether an error is about the input, so that retrying cannot help.
func isFinal(err error) bool {
	_, final := diag.As(err)
	return final
}
