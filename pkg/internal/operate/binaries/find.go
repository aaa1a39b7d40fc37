// Package binaries runs a trial with the real programs from a directory. Each trial has a sandbox, whose first
// process is this program again: Run starts that, and Serve is its work.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const versionTimeout = 30 * time.Second

// Both "Kubernetes v1.34.3" and "etcd Version: 3.6.5" start their program's answer.
var versionLine = regexp.MustCompile(`(?m)^(?:Kubernetes v|etcd Version: )((\d+\.\d+)\.\S+)`)

// Find returns by name the programs that a directory has. minors has the minor version that each has to be of, such
// as 1.34, or "" if any will do.
func Find(ctx context.Context, dir string, minors map[string]string) (map[string]trial.Binary, error) {
	at := diag.Position{File: dir}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, at.Errorf("--binaries: there is no such directory")
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(minors))
	found := map[string]trial.Binary{}
	var wrong diag.Diagnostics
	for _, name := range names {
		path := filepath.Join(absolute, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		version, err := checkVersion(ctx, path, minors[name])
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			wrong = append(wrong, diag.Position{File: filepath.Join(dir, name)}.Errorf("%v", err)...)
		}
		found[name] = trial.Binary{Path: path, Version: version}
	}
	if len(found) == 0 {
		return nil, at.Errorf("--binaries: this directory has none of %s", strings.Join(names, ", "))
	}
	return found, wrong.Err()
}

func checkVersion(ctx context.Context, path, minor string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, path, "--version")
	command.Env = []string{} // etcd reads its flags from there too
	command.WaitDelay = time.Second
	output, err := command.Output()
	match := versionLine.FindStringSubmatch(string(output))
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", errors.New("this cannot be run; a download needs `chmod +x`")
	case err != nil:
		return "", fmt.Errorf("this does not run here; is it whole, and for this OS and architecture? %w", err)
	case match == nil:
		return "", errors.New("with --version, this prints no version of Kubernetes or etcd")
	case minor != "" && match[2] != minor:
		return "", fmt.Errorf("this is version %s, and the config's cluster runs %s; get any patch of that",
			match[1], minor)
	}
	return match[1], nil
}
