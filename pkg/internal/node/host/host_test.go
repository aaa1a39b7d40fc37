package host_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinksAreFollowedAsTheHostWould(t *testing.T) {
	h := hosttest.New(t)
	outside := t.TempDir()
	check(t, h.WriteEntry("/opt", host.Link(outside)))
	check(t, h.WriteFile("/opt/bin/a", []byte("a"), 0o755))
	check(t, h.MkdirAll("/opt/keys", 0o700))
	check(t, h.WriteEntry("/opt/bin/link", host.Link("/opt/bin/a")))
	if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
		t.Fatalf("outside the root there is %v (%v)", entries, err)
	}
	if text := h.Text("/opt/bin/link"); text != "a" {
		t.Errorf("the link leads to %q", text)
	}
	if entries, err := h.ReadDir("/opt"); err != nil || len(entries) != 2 {
		t.Errorf("/opt has %v (%v)", entries, err)
	}
	if info, err := h.Lstat(outside + "/keys"); err != nil || info.Mode() != fs.ModeDir|0o700 {
		t.Errorf("the directory is %v (%v)", info, err)
	}
}

func TestAChangeToALinkLeavesItsTargetAlone(t *testing.T) {
	h := hosttest.New(t)
	h.Put("/target", "kept")
	check(t, h.WriteEntry("/replaced", host.Link("/target")))
	check(t, h.WriteEntry("/removed", host.Link("/target")))
	if !h.LinksTo("/removed", "/target") || h.LinksTo("/removed", "/other") {
		t.Error("LinksTo is wrong about a link")
	}
	check(t, h.WriteFile("/replaced", []byte("new"), 0o600))
	check(t, h.Remove("/removed"))
	check(t, h.Remove("/removed"))
	if h.Text("/target") != "kept" || h.Exists("/removed") {
		t.Errorf("the host has %v", h.Snapshot())
	}
	if got := h.Snapshot()["/replaced"]; got != "-rw------- new" {
		t.Errorf("in place of the link there is %q", got)
	}
}

func TestEveryChangeCanBeMadeToFail(t *testing.T) {
	h := hosttest.New(t)
	h.Put("/old", "old")
	before := h.Snapshot()
	for name, change := range map[string]func() error{
		"WriteFile":  func() error { return h.WriteFile("/a/b", nil, 0o644) },
		"Remove":     func() error { return h.Remove("/old") },
		"WriteEntry": func() error { return h.WriteEntry("/a/b", host.Link("/old")) },
		"MkdirAll":   func() error { return h.MkdirAll("/a/b", 0o755) },
	} {
		h.FailChange(1)
		if err := change(); !errors.Is(err, hosttest.ErrDisk) || !cmp.Equal(before, h.Snapshot()) {
			t.Errorf("%s returns %v, and leaves %v", name, err, h.Snapshot())
		}
	}
}

func TestIdentity(t *testing.T) {
	const controlPlane = "{name: m0, hosting: static, addresses: [192.0.2.10]}"
	for text, refusal := range map[string]string{
		"":                                    "this runs on a node of the cluster",
		"{":                                   "damaged",
		"{name: w0, addresses: [192.0.2.20]}": "w0 is not one",
		"{name: m0, hosting: static}":         "m0 is not one",
		controlPlane:                          "",
	} {
		h := host.Local(t.TempDir())
		if text != "" {
			check(t, h.WriteFile(paths.IdentityFile, []byte(text), 0o644))
		}
		id, err := h.ControlPlaneIdentity()
		if refusal == "" {
			if err != nil || id.Name != "m0" {
				t.Errorf("%s: %+v, %v", text, id, err)
			}
			continue
		}
		if _, badInput := diag.As(err); !badInput || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestSystemctlReportsWhatItSaid(t *testing.T) {
	bin := host.Local(t.TempDir())
	const script = "#!/bin/sh\n[ \"$1\" = start ] || { echo \"no verb $1\" >&2; exit 1; }\n"
	check(t, bin.WriteFile("/systemctl", []byte(script), 0o755))
	t.Setenv("PATH", bin.Root) // so the machine's own is never run
	check(t, bin.Systemctl(t.Context(), "start", "a.service"))
	err := bin.Systemctl(t.Context(), "jump", "a.service")
	if err == nil || err.Error() != "systemctl jump a.service: exit status 1: no verb jump" {
		t.Errorf("got %v", err)
	}
}
