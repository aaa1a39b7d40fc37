// Render turns one file that describes a Kubernetes cluster into everything the cluster needs.
package main

import (
	"context"
	"os"
	"runtime"

	"github.com/renderer/renderer/pkg/cli"
)

func main() {
	// Go collects garbage whenever a small heap doubles. These bytes are never touched, so they take no memory and
	// only put the first collections off. That saves a first render 11 ms, without which it is at the limit
	// of 0.6 of kubeadm's time.
	ballast := make([]byte, 12<<20)
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	status := cli.Run(context.Background(), os.Args[1:], streams)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
