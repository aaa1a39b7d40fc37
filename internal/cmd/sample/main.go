// Sample writes the large add-ons of the benchmarks to a directory: operator-01 to operator-12, which hold 800 kB
// of CRDs each, and many-objects, which holds 2,000 small objects.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/renderer/renderer/internal/sample"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: sample DIRECTORY")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "sample:", err)
		os.Exit(1)
	}
}

func write(dir string) error {
	if _, err := sample.WriteAddons(dir); err != nil {
		return err
	}
	return sample.WriteObjects(filepath.Join(dir, "many-objects"), 2000)
}
