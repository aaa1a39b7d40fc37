package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkFirstRender times the whole process, keys and syncs included. RENDER_BENCH_CONFIG names another config.
func BenchmarkFirstRender(b *testing.B) {
	config := configs[0]
	if other := os.Getenv("RENDER_BENCH_CONFIG"); other != "" {
		config = other
	}
	benchmarkRender(b, config)
}

func BenchmarkPools(b *testing.B) {
	example, err := os.ReadFile("../../examples/aws/cluster.yaml")
	if err != nil {
		b.Fatal(err)
	}
	text, _, _ := strings.Cut(string(example), "pools:")
	text += "network: {podCIDR: 10.128.0.0/12}\npools:\n"
	for i := range 500 {
		text += fmt.Sprintf("  - {name: pool-%d, replicas: 5}\n", i)
	}
	benchmarkRender(b, written(b, text))
}

func benchmarkRender(b *testing.B, config string) {
	binary := build(b)
	var peak float64
	for b.Loop() {
		command := exec.Command(binary, "--config", config, "--out", filepath.Join(b.TempDir(), "out"))
		mustRun(b, command)
		peak = max(peak, peakMiB(command))
	}
	b.ReportMetric(peak, "peak-MiB")
}

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "render")
	mustRun(b, exec.Command("go", "build", "-o", binary, "."))
	return binary
}

func peakMiB(ended *exec.Cmd) float64 {
	peak := float64(ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		return peak / 1024
	}
	return peak
}
