package main

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/renderer/renderer/cmd/render/internal/ballast"
)

// Go collects garbage whenever the heap has doubled. A render with large add-ons keeps little and discards much, so it
// would collect forty times. One of thousands of nodes keeps much, and would pass 256 MiB. So a large run gets a budget.
const (
	largeHeap = 24 << 20
	// memoryBudget leaves room below 256 MiB for the program's own code.
	memoryBudget = 200 << 20
	// growthPercent is high enough that the budget decides when to collect.
	growthPercent = 400
)

// paceCollections starts to keep the memory to its budget once the heap has grown large. It leaves a limit alone that
// the user has set with GOMEMLIMIT.
func paceCollections(args []string) {
	if isDaemon(args) {
		ballast.Drop()
		return
	}
	if debug.SetMemoryLimit(-1) != math.MaxInt64 {
		return
	}
	isLarge := false
	afterEachCollection(func(live uint64) {
		isLarge = isLarge || live > ballast.Size+largeHeap
		if isLarge {
			ballast.Drop()
			debug.SetMemoryLimit(memoryLimit(live))
			debug.SetGCPercent(growthPercent)
		}
	})
}

// isDaemon is true of the commands that run for good. They share a node with its pods, and so keep Go's own pacing.
func isDaemon(args []string) bool {
	return len(args) > 0 && (args[0] == "guard" || args[0] == "serve")
}

// memoryLimit grows with a heap that is too large for the budget, which would otherwise be collected all the time.
func memoryLimit(live uint64) int64 { return max(memoryBudget, int64(live)*9/5) }

func afterEachCollection(use func(liveBytes uint64)) {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		use(live[0].Value.Uint64())
		afterEachCollection(use)
	}, struct{}{})
}
