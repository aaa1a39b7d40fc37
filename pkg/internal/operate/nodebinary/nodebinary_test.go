package nodebinary_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/image/imagetest"
	"github.com/renderer/renderer/pkg/internal/operate/nodebinary"
)

const stamp = "source-1"

var (
	amd64 = imagetest.Static(elf.EM_X86_64, stamp)
	arm64 = imagetest.Static(elf.EM_AARCH64, stamp)
	macOS = []byte("\xcf\xfa\xed\xfe" + stamp)
)

func running(program []byte, sourceID string) buildinfo.Build {
	read := func() ([]byte, error) { return program, nil }
	return buildinfo.Build{Version: "9.9.9", SourceID: sourceID, Executable: read}
}

func write(t *testing.T, programs ...[]byte) []string {
	var names []string
	for i, program := range programs {
		names = append(names, filepath.Join(t.TempDir(), fmt.Sprint("render", i)))
		if err := os.WriteFile(names[i], program, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return names
}

func load(t *testing.T, build buildinfo.Build, programs ...[]byte) nodebinary.Binaries {
	t.Helper()
	binaries, err := nodebinary.Load(build, write(t, programs...))
	if err != nil {
		t.Fatal(err)
	}
	return binaries
}

func wantBadInput(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, badInput := diag.As(err); !badInput {
		t.Fatalf("%v is not bad input, and should be %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
}

func TestEachArchitectureGetsItsProgram(t *testing.T) {
	stripped := imagetest.Static(elf.EM_X86_64, "stripped "+stamp)
	for name, c := range map[string]struct {
		binaries nodebinary.Binaries
		arch     string
		want     []byte
	}{
		"the running one":           {load(t, running(amd64, stamp), arm64), "amd64", amd64},
		"a given one":               {load(t, running(amd64, stamp), arm64), "arm64", arm64},
		"a given one before itself": {load(t, running(amd64, stamp), stripped), "amd64", stripped},
		"from a Mac":                {load(t, running(macOS, stamp), arm64, amd64), "amd64", amd64},
	} {
		got, err := c.binaries.For(c.arch)
		if err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAMissingArchitectureSaysWhichFileToGive(t *testing.T) {
	_, err := load(t, running(amd64, stamp)).For("arm64")
	wantBadInput(t, err, "not for arm64", "--node-binary", "render-9.9.9-linux-arm64.tar.gz", "GOARCH=arm64")
	_, err = load(t, running(macOS, stamp), arm64).For("amd64")
	wantBadInput(t, err, "macOS", "render-9.9.9-linux-amd64.tar.gz")
	_, err = load(t, running(imagetest.Dynamic(elf.EM_X86_64), stamp)).For("amd64")
	wantBadInput(t, err, "dynamically linked", "--node-binary")
}

func TestFilesThatAreRefused(t *testing.T) {
	for message, files := range map[string][]string{
		"absent: error: there is no such file":    {filepath.Join(t.TempDir(), "absent")},
		"render0/x: error: there is no such file": {write(t, amd64)[0] + "/x"},
		"there is no such file":                   {t.TempDir()},
		"render0: error: this is not a Linux":     write(t, nil),
		"unpack it first":                         write(t, []byte("\x1f\x8b")),
		"macOS":                                   write(t, macOS),
		"cut short":                               write(t, amd64[:len(amd64)/2]),
		"linux-arm64.tar.gz":                      write(t, imagetest.Dynamic(elf.EM_AARCH64)),
		"render1: error: this is the second":      write(t, arm64, arm64),
		"another build than the running one,":     write(t, imagetest.Static(elf.EM_AARCH64, "source-2")),
	} {
		_, err := nodebinary.Load(running(amd64, stamp), files)
		wantBadInput(t, err, message)
	}
}

func TestIDIsKnownOnlyOfAStampedBuildOrTheRunningOne(t *testing.T) {
	if id := load(t, running(macOS, stamp)).ID("arm64"); id != stamp {
		t.Errorf("stamped: %q", id)
	}
	unstamped := running(amd64, "")
	own, _ := unstamped.ID()
	binaries := load(t, unstamped, arm64)
	if binaries.ID("amd64") != own || binaries.ID("arm64") != "" {
		t.Errorf("unstamped: %q and %q", binaries.ID("amd64"), binaries.ID("arm64"))
	}
}

func TestAnUnreadableSelfIsAnError(t *testing.T) {
	build := buildinfo.Build{Executable: func() ([]byte, error) { return nil, os.ErrPermission }}
	if _, err := nodebinary.Load(build, nil); !errors.Is(err, os.ErrPermission) {
		t.Error(err)
	}
}
