// Render turns one file that describes a Kubernetes cluster into everything the cluster needs.
package main

import (
	"context"
	"os"

	"github.com/renderer/renderer/pkg/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
