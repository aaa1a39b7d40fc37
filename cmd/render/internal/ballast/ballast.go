// Package ballast puts off Go's first garbage collections, which come whenever a small heap doubles.
// They would take about a tenth of a first render, and so put it at the limit of 0.6 of kubeadm's time.
//
// It is a package that imports only the runtime, so that it is initialised before Kubernetes' libraries fill the heap.
package ballast

import "runtime"

// bytes are never touched, so they take no memory.
var bytes []byte //nolint:unused // it only has to stay reachable

const largeHeap = 128 << 20

func init() {
	bytes = make([]byte, 24<<20)
	// These count only towards the next collection, so that a small render has none and a large one peaks no higher.
	once := make([]byte, 24<<20)
	runtime.GC()
	runtime.KeepAlive(once)
	dropWhenLarge(struct{}{})
}

// dropWhenLarge looks after each collection whether the heap has outgrown the ballast, which would then save little
// time and only add its size to the peak.
func dropWhenLarge(struct{}) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if stats.NextGC > largeHeap {
		bytes = nil
		return
	}
	runtime.AddCleanup(new(*byte), dropWhenLarge, struct{}{})
}
