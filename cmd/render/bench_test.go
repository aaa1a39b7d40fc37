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
	"time"
)

// BenchmarkScale times whole first renders, keys and syncs included, of a large cluster and of a tenth of it.
func BenchmarkScale(b *testing.B) {
	binary := build(b)
	for _, shape := range []struct {
		name   string
		size   int
		config func(size int, overlays string) string
	}{{"nodes", 5000, manyNodes}, {"pools", 500, manyPools}} {
		for name, overlays := range map[string]string{"plain": "[]", "overlays": "[" + shape.name + "]"} {
			b.Run(shape.name+"-"+name, func(b *testing.B) {
				tenth := withOverlays(b, shape.config(shape.size/10, overlays))
				whole := withOverlays(b, shape.config(shape.size, overlays))
				var small, large time.Duration
				var peak float64
				for b.Loop() {
					took, _ := timeRender(b, binary, tenth)
					small += took
					took, memory := timeRender(b, binary, whole)
					large += took
					peak = max(peak, memory)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(large.Seconds()/float64(b.N), "s")
				b.ReportMetric(peak, "peak-MiB")
				b.ReportMetric(large.Seconds()/small.Seconds(), "times-a-tenth")
			})
		}
	}
}

func timeRender(b *testing.B, binary, config string) (time.Duration, float64) {
	command := exec.Command(binary, "--config", config, "--out", filepath.Join(b.TempDir(), "out"))
	syscall.Sync() // what an earlier run left to write is not this one's work
	started := time.Now()
	mustRun(b, command)
	return time.Since(started), peakMiB(command)
}

func exampleUpToPools(name string) string {
	example, err := os.ReadFile("../../examples/" + name + "/cluster.yaml")
	if err != nil {
		panic(err)
	}
	text, _, _ := strings.Cut(string(example), "pools:")
	return text
}

func manyNodes(size int, overlays string) string {
	var text strings.Builder
	text.WriteString(exampleUpToPools("metal"))
	fmt.Fprintf(&text, "overlays: %s\n", overlays)
	text.WriteString("network: {podCIDR: 10.128.0.0/10}\npools:\n  - name: workers\n    nodes:\n")
	for i := range size {
		fmt.Fprintf(&text, "      - {name: w%d, address: 10.1.%d.%d}\n", i, i/250, 1+i%250)
	}
	return text.String()
}

func manyPools(size int, overlays string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%snetwork: {podCIDR: 10.128.0.0/12}\npools:\n", exampleUpToPools("aws"))
	for i := range size {
		fmt.Fprintf(&text, "  - {name: pool-%d, replicas: 5, overlays: %s}\n", i, overlays)
	}
	return text.String()
}

// withOverlays writes a config, beside an overlay for manifests/ and one for a pool.
func withOverlays(b *testing.B, text string) string {
	config := writeConfig(b, text)
	examples := map[string]string{"nodes": "dual-stack/overlays/dns", "pools": "aws/overlays/drain"}
	for name, example := range examples {
		dir := filepath.Join(filepath.Dir(config), name)
		if err := os.CopyFS(dir, os.DirFS("../../examples/"+example)); err != nil {
			b.Fatal(err)
		}
	}
	return config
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
