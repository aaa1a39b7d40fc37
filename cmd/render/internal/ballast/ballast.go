// Package ballast puts off Go's first garbage collections, which come whenever a small heap doubles.
// They would take about a tenth of a first render, and so put it at the limit of 0.6 of kubeadm's time.
//
// It is a package that imports only the runtime, so that it is initialised before Kubernetes' libraries fill the heap.
package ballast

import "runtime"

// Size is how much the ballast adds to the live heap.
const Size = 24 << 20

// bytes are never touched, so they take no memory.
var bytes []byte

func init() {
	bytes = make([]byte, Size)
	// These count only towards the next collection, so that a small render has none and a large one peaks no higher.
	once := make([]byte, Size)
	runtime.GC()
	runtime.KeepAlive(once)
}

// Drop leaves the ballast to the next collection.
func Drop() {
	runtime.KeepAlive(bytes)
	bytes = nil
}
