package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
)

// oneNode has six lines, and ends inside controlPlane.
const oneNode = `apiVersion: renderer/v1
kind: ClusterConfig
name: test
kubernetes: "1.34"
controlPlane:
  nodes: [{name: c1, address: 192.0.2.10}]
`

// firstFlagLine is the line of the first flag in the result of flagsFor.
const firstFlagLine = 9

// flagsFor returns a config that gives a program the flags, which are separated by spaces, one to a line.
func flagsFor(program, flags string) string {
	text := oneNode + "  " + program + ":\n    extraArgs:\n"
	if program == "etcd" {
		text = oneNode + "etcd:\n    extraArgs:\n"
	}
	for flag := range strings.FieldsSeq(flags) {
		text += fmt.Sprintf("    - %q\n", flag)
	}
	return text
}

// planOrDiagnostics takes the files beside the config as pairs of a name and contents.
func planOrDiagnostics(t *testing.T, text string, beside ...string) (*Plan, diag.Diagnostics) {
	t.Helper()
	files := config.Files{Dir: t.TempDir(), OpenSecrets: true}
	for i := 0; i < len(beside); i += 2 {
		name := filepath.Join(files.Dir, beside[i])
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(beside[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	refused := func(err error) diag.Diagnostics {
		found, isBadInput := diag.As(err)
		if !isBadInput {
			t.Fatal(err)
		}
		return found
	}
	cfg, err := config.Load("cluster.yaml", []byte(text), files)
	if err != nil {
		return nil, refused(err)
	}
	inputs, err := OpenInputs(cfg, files)
	if err != nil {
		return nil, refused(err)
	}
	plan, err := NewPlan(cluster.New(cfg), inputs)
	if err != nil {
		return nil, refused(err)
	}
	return plan, plan.Warnings()
}

// wantVerdict expects one error that says something at a line. A text that starts with "warning: " expects that in
// place of the error, and an empty one expects nothing at all.
func wantVerdict(t *testing.T, text string, line int, says string, beside ...string) {
	t.Helper()
	_, found := planOrDiagnostics(t, text, beside...)
	if says == "" {
		if len(found) > 0 {
			t.Errorf("got\n%v\nfor\n%s", found, text)
		}
		return
	}
	says, isWarning := strings.CutPrefix(says, "warning: ")
	var alike diag.Diagnostics
	for _, d := range found {
		if isWarning || !d.Warning {
			alike = append(alike, d)
		}
	}
	isOne := len(alike) == 1 && alike[0].Warning == isWarning
	if !isOne || alike[0].Line != line || !strings.Contains(alike[0].String(), says) {
		t.Errorf("want %q at line %d, got\n%v\nfor\n%s", says, line, found, text)
	}
}
