package image

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/image/imagetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, tags ...string) []byte {
	t.Helper()
	var archive bytes.Buffer
	check(t, Write(&archive, Spec{Program: imagetest.Static(elf.EM_AARCH64, "code"), Version: "1.2.3", Tags: tags}))
	return archive.Bytes()
}

func untar(t *testing.T, archive []byte) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	reader := tar.NewReader(bytes.NewReader(archive))
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		files[header.Name], err = io.ReadAll(reader)
		check(t, err)
	}
}

func unpack(t *testing.T, archive []byte) (manifest, config, []byte) {
	t.Helper()
	files := untar(t, archive)
	var index []manifest
	check(t, json.Unmarshal(files["manifest.json"], &index))
	var c config
	check(t, json.Unmarshal(files[index[0].Config], &c))
	return index[0], c, files[index[0].Layers[0]]
}

func TestArchive(t *testing.T) {
	contents, c, layer := unpack(t, written(t, "renderer:1.2.3", "example.com:5000/r", "renderer:1.2.3"))
	if want := []string{"example.com:5000/r:latest", "renderer:1.2.3"}; !slices.Equal(contents.RepoTags, want) {
		t.Errorf("got the tags %q, want %q", contents.RepoTags, want)
	}
	if c.Architecture != "arm64" || !slices.Equal(c.RootFS.DiffIDs, []string{"sha256:" + digest(layer)}) {
		t.Errorf("the config does not describe the layer: %+v", c)
	}
	want := map[string][]byte{"render": imagetest.Static(elf.EM_AARCH64, "code"), "work/": {}}
	if diff := cmp.Diff(want, untar(t, layer)); diff != "" {
		t.Error(diff)
	}
}

// People pin this checksum in their configs, so neither the platform nor the order of the tags may change it.
func TestArchiveIsReproducible(t *testing.T) {
	const want = "5532bb57bc9c5a9cd2199a4967c8afed2e4da88659dc5474b7e2d71969f3236f"
	for _, tags := range [][]string{{"a:1", "b:1"}, {"b:1", "a:1"}} {
		if got := digest(written(t, tags...)); got != want {
			t.Errorf("with %q: got %s, want %s", tags, got, want)
		}
	}
}

func TestImageIsTheDockerfiles(t *testing.T) {
	dockerfile, err := os.ReadFile("../../../../Dockerfile")
	check(t, err)
	_, stage, _ := strings.Cut(string(dockerfile), "FROM scratch\n")
	stage = strings.NewReplacer("${VERSION}", "1.2.3", "${REVISION}", "", "\\\n", "").Replace(stage)
	want := container{Env: []string{searchPath}, Labels: map[string]string{}}
	for line := range strings.Lines(stage) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "ARG":
		case "LABEL":
			for _, label := range regexp.MustCompile(`(\S+)="([^"]*)"`).FindAllStringSubmatch(rest, -1) {
				want.Labels[label[1]] = label[2]
			}
		case "WORKDIR":
			want.WorkingDir = rest
		case "ENTRYPOINT":
			check(t, json.Unmarshal([]byte(rest), &want.Entrypoint))
		default:
			isProgram := line == "COPY --from=build /render /render\n"
			isNotices := line == "COPY --from=build /doc /usr/share/doc/render\n"
			if !isProgram && !isNotices {
				t.Errorf("the archive has nothing for %q", line)
			}
		}
	}
	_, c, _ := unpack(t, written(t, "renderer"))
	if diff := cmp.Diff(want, c.Container); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	good := imagetest.Static(elf.EM_X86_64, "code")
	edited := func(offset int, value byte) []byte {
		program := slices.Clone(good)
		program[offset] = value
		return program
	}
	for _, test := range []struct {
		program   []byte
		tag, want string
	}{
		{nil, "r", "not a Linux program"},
		{[]byte("#!/bin/sh\n"), "r", "not a Linux program"},
		{[]byte("\xcf\xfa\xed\xfe\x0c\x00\x00\x01"), "r", "for macOS"},
		{[]byte("\x1f\x8b\x08"), "r", "unpack it"},
		{imagetest.Static(elf.EM_RISCV, "code"), "r", "neither amd64 nor arm64"},
		{edited(elf.EI_CLASS, byte(elf.ELFCLASS32)), "r", "neither amd64 nor arm64"},
		{edited(elf.EI_OSABI, byte(elf.ELFOSABI_FREEBSD)), "r", "another system"},
		{edited(atSegments+7, 0xff), "r", "damaged"},
		{imagetest.Dynamic(elf.EM_X86_64), "r", "dynamically linked"},
		{good, "", "not an image name"},
		{good, "Renderer:1", "not an image name"},
		{good, "r:1@sha256:" + digest(nil), "has a digest"},
	} {
		var archive bytes.Buffer
		err := Write(&archive, Spec{Program: test.program, Tags: []string{test.tag}})
		if err == nil || !strings.Contains(err.Error(), test.want) || archive.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %q and none", err, archive.Len(), test.want)
		}
	}
	for length := range len(good) {
		if CheckStatic(good[:length]) == nil {
			t.Errorf("the first %d bytes pass for a program", length)
		}
	}
}
