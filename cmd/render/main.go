// Render turns one file that describes a Kubernetes cluster into everything the cluster needs.
package main

import (
	"context"
	"os"

	"github.com/renderer/renderer/pkg/cli"
)

func main() {
	paceCollections(os.Args[1:])
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(cli.Run(context.Background(), os.Args[1:], streams))
}
