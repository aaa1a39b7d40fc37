package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const small = `apiVersion: renderer/v1
kind: ClusterConfig
name: a
kubernetes: '1.34'
controlPlane: {nodes: [{name: m, address: 192.0.2.1}]}
`

// repeat joins count copies of a format, in which %[1]d is the copy's number and %[2]d the next.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// pastALimit returns, for each limit on a config, one that exceeds it.
func pastALimit() map[string]string {
	return map[string]string{
		"size":    small + strings.Repeat("# comment\n", 500_000),
		"items":   small + "allow: [" + strings.Repeat("a,", 2_000_000) + "]",
		"keys":    small + "network: {" + repeat(195_000, "k%[1]d,") + "}",
		"nesting": small + "allow: " + strings.Repeat("[", 195_000),
		"aliases": small + "machineDefaults:\n  containerd:\n    a0: &a0 [x, x]\n" +
			repeat(25, "    a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d]\n"),
		"merges": small + "machineDefaults:\n  containerd:\n    a0: &a0 {x: 1}\n" +
			repeat(12, "    a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]}\n"),
		"text":     small + "overlays: [&a " + strings.Repeat("a", 3<<20) + strings.Repeat(", *a", 1000) + "]",
		"nodes":    small + "pools: [{name: p, nodes: [" + repeat(50_001, "{name: n%[1]d},") + "]}]",
		"blanks":   small + "pools: [{name: p, nodes: [" + strings.Repeat("{},", 97_000) + "]}]",
		"pools":    small + "pools: [" + repeat(60_000, "{name: p%[1]d},") + "]",
		"replicas": small + "platform: libvirt\npools: [{name: p, replicas: 9000000000000000000}]",
		"layering": small + "machineDefaults: {labels: {" + repeat(20_000, "k%[1]d: v,") + "}}\n" +
			"pools: [" + repeat(4_000, "{name: p%[1]d},") + "]",
		"bad-items": small + "machineDefaults: {taints: [" + strings.Repeat("a,", 195_000) + "]}",
	}
}

func wantRefusal(t testing.TB, command *exec.Cmd) {
	output, _ := command.CombinedOutput()
	text := string(output)
	namesLimit := strings.Contains(text, "limit") || strings.Contains(text, "not shown")
	isShortRefusal := command.ProcessState.ExitCode() == 2 && len(text) <= 50_000
	if !isShortRefusal || !namesLimit {
		t.Errorf("exit status %d, with %d bytes:\n%.500s", command.ProcessState.ExitCode(), len(text), text)
	}
}

func writeConfig(t testing.TB, text string) string {
	config := filepath.Join(t.TempDir(), "cluster.yaml")
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return config
}

func TestPastALimitIsAShortRefusal(t *testing.T) {
	for name, text := range pastALimit() {
		t.Run(name, func(t *testing.T) { wantRefusal(t, render(writeConfig(t, text), t.TempDir())) })
	}
}

func BenchmarkLimits(b *testing.B) {
	binary := build(b)
	for name, text := range pastALimit() {
		b.Run(name, func(b *testing.B) {
			config := writeConfig(b, text)
			for b.Loop() {
				command := exec.Command(binary, "validate", "--config", config)
				wantRefusal(b, command)
				b.ReportMetric(peakMiB(command), "peak-MiB")
			}
		})
	}
}
