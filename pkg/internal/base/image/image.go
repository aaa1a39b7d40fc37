// Package image writes the renderer's own container image, as the Dockerfile would build it, with no Docker.
// It is made from the binary alone, so it lacks the notices and the bill of materials, which come from the source.
//
// The archive has the layout of `docker save`, which docker, podman and ctr all load. It holds no time, owner or
// order that comes from this machine, and nothing in it is compressed, so one Spec gives the same bytes everywhere.
package image

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
)

// Spec is all that an image is made from.
type Spec struct {
	// Program is a static Linux build of the renderer. It decides the image's architecture.
	Program []byte
	Version string
	// Tags are the names that loading the archive gives the image. One without a version gets :latest.
	Tags []string
}

// Entrypoint is where the program is in the image.
const Entrypoint = "/render"

const (
	workingDir = "/work"
	// searchPath is what Docker gives an image that is built from scratch.
	searchPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// created is the time of the image and of each file. It is that of the release archives.
var created = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// Write writes the image as an archive. It writes nothing if the program or a tag will not do.
func Write(w io.Writer, spec Spec) error {
	arch, err := ArchOf(spec.Program)
	if err != nil {
		return err
	}
	if err := CheckStatic(spec.Program); err != nil {
		return err
	}
	tags, err := fullTags(spec.Tags)
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	err = writeTar(&layer,
		entry{name: Entrypoint[1:], mode: 0o755, data: spec.Program},
		entry{name: workingDir[1:] + "/", mode: 0o755})
	if err != nil {
		return err
	}
	layerSum := digest(layer.Bytes())
	config, err := json.Marshal(configOf(arch, spec.Version, layerSum))
	if err != nil {
		return err
	}
	contents := manifest{Config: digest(config) + ".json", RepoTags: tags, Layers: []string{layerSum + ".tar"}}
	index, err := json.Marshal([]manifest{contents})
	if err != nil {
		return err
	}
	return writeTar(w,
		entry{name: "manifest.json", mode: 0o644, data: index},
		entry{name: contents.Config, mode: 0o644, data: config},
		entry{name: contents.Layers[0], mode: 0o644, data: layer.Bytes()})
}

// Tag returns a name as an archive holds it, or says why an archive cannot give an image that name.
func Tag(name string) (string, error) {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return "", fmt.Errorf("%q is not an image name: %w", name, err)
	}
	if _, pinned := named.(reference.Digested); pinned {
		return "", fmt.Errorf("%q has a digest, which only a registry can give an image; use a tag alone", name)
	}
	if reference.IsNameOnly(named) {
		return name + ":latest", nil
	}
	return name, nil
}

func fullTags(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("an image needs a tag")
	}
	var tags []string
	for _, name := range names {
		tag, err := Tag(name)
		if err != nil {
			return nil, err
		}
		tags = append(tags, tag)
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// entry is a file of an archive or, if its name ends in a slash, a directory.
type entry struct {
	name string
	mode int64
	data []byte
}

func writeTar(w io.Writer, entries ...entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := tar.Header{
			Typeflag: tar.TypeReg,
			Name:     e.name,
			Mode:     e.mode,
			Size:     int64(len(e.data)),
			ModTime:  created,
			Format:   tar.FormatUSTAR,
		}
		if strings.HasSuffix(e.name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
