package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/render"
)

// loaded is a config that has passed every check.
type loaded struct {
	cluster *cluster.Cluster
	plan    *render.Plan
	inputs  []string // the paths of all that was read
}

// Whether the files that secretFile names are opened.
const withSecrets, withoutSecrets = true, false

var errStrict = diag.Errorf("--strict makes a warning fail")

// configSource is the config that a command was given.
type configSource struct {
	path   string
	strict bool
	// keys and skipEncrypted are as in config.Files.
	keys          *agefile.Keyring
	skipEncrypted bool
}

// load reads a config and all that it names, and prints its warnings.
func (source configSource) load(openSecrets bool, streams Streams) (*loaded, error) {
	path := source.path
	name, text, err := readInput(path, streams.In, config.MaxSize+1)
	if err != nil {
		return nil, err
	}
	files := config.Files{Dir: filepath.Dir(path), OpenSecrets: openSecrets}
	files.Keys = source.keys
	files.SkipEncrypted = source.skipEncrypted
	cfg, err := config.Load(name, text, files)
	if err != nil {
		return nil, err
	}
	inputs, err := render.OpenInputs(cfg, files)
	if err != nil {
		return nil, err
	}
	inputs.LogTo(streams.say)
	l := &loaded{cluster: cluster.New(cfg)}
	l.plan, err = render.NewPlan(l.cluster, inputs)
	if err != nil {
		return nil, err
	}
	l.inputs = inputs.Paths()
	if path != "-" {
		l.inputs = append(l.inputs, path)
	}
	warnings := l.plan.Warnings()
	streams.report(warnings)
	if source.strict && len(warnings) > 0 {
		return nil, errStrict
	}
	return l, nil
}

// readInput reads up to limit bytes of a file, or for - of standard input.
func readInput(path string, in io.Reader, limit int64) (name string, text []byte, err error) {
	name = "<stdin>"
	if path != "-" {
		name = path
		file, err := os.Open(path)
		if err != nil {
			return name, nil, unreadable(path, err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	text, err = io.ReadAll(io.LimitReader(in, limit))
	if err != nil {
		return name, nil, unreadable(name, err)
	}
	return name, text, nil
}

// unreadable tells a wrong path, which is bad input, from a failure to read.
func unreadable(path string, err error) error {
	at := diag.Position{File: path}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return at.Errorf("there is no such file; in a container, is its directory mounted?")
	case errors.Is(err, syscall.EISDIR):
		return at.Errorf("this is a directory, not a file")
	}
	return fmt.Errorf("reading %s: %w", path, err)
}
