// Package nodebinary is the builds of this program that machines get, one for each architecture.
// Each is a static Linux program and, as far as can be told, of the same source as the one that is running.
package nodebinary

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/image"
)

// Binaries never change after Load.
type Binaries struct {
	version string
	byArch  map[string]binary
	// sourceID is that of all of them, or "" if the running build has none.
	sourceID string
	// ownProblem says why the running program is not among them.
	ownProblem error
}

type binary struct {
	data []byte
	// id is empty if it cannot be told without running the program.
	id string
}

// Load reads the files that the user has named. The running program serves its own architecture, if none of them does.
func Load(build buildinfo.Build, files []string) (Binaries, error) {
	b := Binaries{version: build.Version, sourceID: build.SourceID, byArch: map[string]binary{}}
	for _, name := range files {
		if err := b.add(build, name); err != nil {
			return b, err
		}
	}
	own, err := build.Executable()
	if err != nil {
		return b, err
	}
	var arch string
	arch, b.ownProblem = staticArch(own)
	if _, given := b.byArch[arch]; given || arch == "" {
		return b, nil
	}
	id, err := build.ID()
	b.byArch[arch] = binary{data: own, id: id}
	return b, err
}

func (b Binaries) add(build buildinfo.Build, name string) error {
	at := diag.Position{File: name}
	info, err := os.Stat(name)
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if absent || err == nil && !info.Mode().IsRegular() {
		return at.Errorf("there is no such file")
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	arch, err := staticArch(data)
	if err != nil {
		meant, _ := image.ArchOf(data) // only a Linux program has one
		return at.Errorf("%v; %s", err, b.advice(cmp.Or(meant, "amd64")))
	}
	if _, given := b.byArch[arch]; given {
		return at.Errorf("this is the second --node-binary for %s; give one for each architecture", arch)
	}
	if build.SourceID != "" {
		if same, _ := build.Matches(data); !same { // with an id, comparing cannot fail
			return at.Errorf("this is another build than the running one, which is %s of version %s; %s",
				build.SourceID, build.Version, b.advice(arch))
		}
	}
	b.byArch[arch] = binary{data: data, id: build.SourceID}
	return nil
}

func staticArch(program []byte) (string, error) {
	if err := image.CheckStatic(program); err != nil {
		return "", err
	}
	return image.ArchOf(program)
}

// For returns the program for machines of an architecture. Its error says which to give.
func (b Binaries) For(arch string) ([]byte, error) {
	if found, has := b.byArch[arch]; has {
		return found.data, nil
	}
	if b.ownProblem != nil {
		return nil, diag.Errorf("machines cannot run this render: %v; %s", b.ownProblem, b.advice(arch))
	}
	return nil, diag.Errorf("this render is not for %s machines; %s", arch, b.advice(arch))
}

// ID returns the build that machines of an architecture should run, or "" if that cannot be told.
func (b Binaries) ID(arch string) string {
	if b.sourceID != "" {
		return b.sourceID
	}
	return b.byArch[arch].id
}

func (b Binaries) advice(arch string) string {
	return "give --node-binary the file render from render-" + b.version + "-linux-" + arch + ".tar.gz, " +
		"or one built from the same source with: GOOS=linux GOARCH=" + arch + " make build"
}
