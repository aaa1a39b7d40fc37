package convergence

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
)

// kills says when each command, and each guard, is killed.
type kills struct {
	// eachStep kills it before it first changes a file, and again once it has first changed a file or an object.
	eachStep bool
	// after has, for each of its first runs, the number of writes that it lives to make.
	after []int
}

var (
	never      = kills{}
	atEachStep = kills{eachStep: true}
)

// atRandom suits both an install, which makes a few writes, and an apply, which makes some dozens.
func atRandom(random *rand.Rand) kills {
	return kills{after: []int{random.IntN(4), random.IntN(12), random.IntN(60)}}
}

// killer follows one command through all its runs. It is safe for concurrent use.
type killer struct {
	mutex sync.Mutex
	kills kills
	// writes counts those of the present run.
	writes int
	// tried and changed are the files and objects at which it has struck already.
	tried, changed map[string]bool
	due            bool
}

func (k *killer) arm(with kills) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.kills = with
	k.writes = 0
	k.tried = map[string]bool{}
	k.changed = map[string]bool{}
	k.due = false
}

func (k *killer) strikesBefore(target string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.kills.eachStep {
		strikes := k.due || !k.tried[target]
		k.tried[target] = true
		k.due = false
		return strikes
	}
	if len(k.kills.after) == 0 || k.writes < k.kills.after[0] {
		k.writes++
		return false
	}
	k.kills.after = k.kills.after[1:]
	k.writes = 0
	return true
}

func (k *killer) noteChanged(target string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.due = k.due || !k.changed[target]
	k.changed[target] = true
}

var errKilled = errors.New("killed")

// run is one process. Once it is killed, nothing that it tries reaches a host or the API.
type run struct {
	ctx    context.Context
	kill   context.CancelCauseFunc
	killer *killer
}

func (k *killer) newRun(ctx context.Context) *run {
	r := &run{killer: k}
	r.ctx, r.kill = context.WithCancelCause(ctx)
	return r
}

func newKiller(with kills) *killer {
	k := &killer{}
	k.arm(with)
	return k
}

func (r *run) killed() bool { return errors.Is(context.Cause(r.ctx), errKilled) }

// beforeWrite returns an error if the process does not live to make a write, which may turn out to change nothing.
func (r *run) beforeWrite(target string) error {
	if r.ctx.Err() == nil && r.killer.strikesBefore(target) {
		r.kill(errKilled)
	}
	return context.Cause(r.ctx)
}

// beforeChange is beforeWrite for what is sure to be a change.
func (r *run) beforeChange(target string) error {
	if err := r.beforeWrite(target); err != nil {
		return err
	}
	r.killer.noteChanged(target)
	return nil
}

// transport is an http.RoundTripper with no connections.
type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func (transport) CloseIdleConnections() {}

func writes(request *http.Request) bool {
	return request.Method != http.MethodGet && !request.URL.Query().Has("dryRun")
}
