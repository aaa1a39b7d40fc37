// Sourceid names the source of the renderer, for a build to stamp into the binary. Run it in the module's root.
//
// With no arguments it prints the id. Otherwise it runs them as a command, with @SOURCE_ID@ in GOFLAGS
// replaced by the id. That is for the Dockerfile, whose builder may have no shell.
//
// The id is a digest of go.mod, go.sum, and this module's files that are compiled or embedded into
// cmd/render. It does not depend on git, the platform, the directory, or the files' modes and times.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sourceid:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	id, err := sourceID(".")
	if err != nil {
		return err
	}
	if len(args) == 0 {
		_, err := fmt.Println(id)
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(os.Environ(), "GOFLAGS="+strings.ReplaceAll(os.Getenv("GOFLAGS"), "@SOURCE_ID@", id))
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command.Run()
}

func sourceID(root string) (string, error) {
	names := []string{"go.mod", "go.sum"}
	// A package may be imported on only one of the systems that the renderer is built for.
	for _, system := range []string{"linux", "darwin"} {
		files, err := sourceFiles(root, system)
		if err != nil {
			return "", err
		}
		names = append(names, files...)
	}
	slices.Sort(names)

	var list []byte
	for _, name := range slices.Compact(names) {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return "", err
		}
		list = fmt.Appendf(list, "%x  %q\n", sha256.Sum256(data), name)
	}
	sum := sha256.Sum256(list)
	return fmt.Sprintf("source-%x", sum[:12]), nil
}

// goPackage is the part of `go list -json` that is used.
type goPackage struct {
	ImportPath string
	Module     struct {
		Path string
		Main bool
	}
	// IgnoredGoFiles are those for other platforms, tests included.
	GoFiles, IgnoredGoFiles, EmbedFiles []string
}

// sourceFiles asks Go for the files of this module's packages that cmd/render imports on a system.
func sourceFiles(root, system string) ([]string, error) {
	command := exec.Command("go", "list", "-buildvcs=false", "-deps",
		"-json=ImportPath,Module,GoFiles,IgnoredGoFiles,EmbedFiles", "./cmd/render")
	command.Dir = root
	command.Env = append(os.Environ(), "GOOS="+system, "GOARCH=amd64", "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}

	var names []string
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg goPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		if !pkg.Module.Main {
			continue // go.sum names it
		}
		dir := "." + strings.TrimPrefix(pkg.ImportPath, pkg.Module.Path)
		otherPlatforms := slices.DeleteFunc(pkg.IgnoredGoFiles, isTest)
		for _, name := range slices.Concat(pkg.GoFiles, otherPlatforms, pkg.EmbedFiles) {
			names = append(names, path.Join(dir, name))
		}
	}
	return names, nil
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }
