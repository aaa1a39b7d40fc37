// Package ballast puts off Go's first garbage collections, which come whenever a small heap doubles.
// They would take about a tenth of a first render, and so put it at the limit of 0.6 of kubeadm's time.
//
// It is a package that imports only the runtime, so that it is initialised before Kubernetes' libraries fill the heap.
package ballast

import "runtime"

// bytes are never touched, so they take no memory.
var bytes []byte //nolint:unused // it only has to stay reachable

func init() {
	bytes = make([]byte, 24<<20)
	// These count only towards the next collection, so that a small render has none and a large one peaks no higher.
	once := make([]byte, 24<<20)
	runtime.GC()
	runtime.KeepAlive(once)
}
