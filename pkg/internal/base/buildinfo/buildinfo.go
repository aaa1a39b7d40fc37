// Package buildinfo says which build of the renderer this is. The version is part of rendered files.
// The build's id never is, so that two builds of one version render the same bytes.
package buildinfo

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
)

// Version is this program's own. A build may stamp another at link time.
var Version = "0.2.0"

// sourceID is what cmd/sourceid printed. The Makefile and the Dockerfile stamp it at link time.
var sourceID string

// Build is one compiled renderer.
type Build struct {
	Version string
	// SourceID names the source that it was compiled from. A plain `go build` leaves it empty.
	SourceID string
	// Executable returns the contents of its binary.
	Executable func() ([]byte, error)
}

// This returns the build that is running.
func This() Build {
	return Build{Version: Version, SourceID: sourceID, Executable: readExecutable}
}

func readExecutable() ([]byte, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}

// ID returns the id of the source, which is the same on every platform. A build that has none
// goes by a digest of its binary, since that too changes whenever the source does.
func (b Build) ID() (string, error) {
	if b.SourceID != "" {
		return b.SourceID, nil
	}
	binary, err := b.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this build's id: %w", err)
	}
	sum := sha256.Sum256(binary)
	return fmt.Sprintf("binary-%x", sum[:12]), nil
}

// Matches reports whether a binary is of this build. It looks for the stamp in the file,
// because the binary may be on a host where this process cannot run it.
func (b Build) Matches(binary []byte) (bool, error) {
	if b.SourceID != "" {
		return bytes.Contains(binary, []byte(b.SourceID)), nil
	}
	own, err := b.Executable()
	if err != nil {
		return false, err
	}
	return bytes.Equal(own, binary), nil
}
