package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// CoreDNS returns the path of a CoreDNS with only the plugins that the rendered Corefile names.
// The others bring in three clouds' SDKs, which take minutes to build.
func CoreDNS(t testing.TB) string {
	t.Helper()
	const (
		module  = "github.com/coredns/coredns"
		version = "1.14.7"
	)
	main := []string{"package main", fmt.Sprintf("import %q", module+"/coremain")}
	for _, plugin := range []string{
		"cache", "errors", "forward", "health", "kubernetes", "loadbalance", "loop", "metrics", "ready", "reload",
	} {
		main = append(main, fmt.Sprintf("import _ %q", module+"/plugin/"+plugin))
	}
	main = append(main, "func main() { coremain.Run() }")
	return filepath.Join(Cached(t, "coredns-"+version, func(dir string) {
		Check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(strings.Join(main, "\n")), 0o644))
		Go(t, dir, nil, "mod", "init", "build")
		Go(t, dir, nil, "get", module+"@v"+version)
		Go(t, dir, nil, "build", "-mod=mod", "-ldflags=-s -w", "-o", "coredns", ".")
	}), "coredns")
}
