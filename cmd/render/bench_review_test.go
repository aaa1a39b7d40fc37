package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/internal/sample"
)

const largeCluster = 5000

// cost is that of whole processes: the sum of their times, and their highest peak.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

func (c *cost) addRun(b *testing.B, wantStatus int, binary string, args ...string) {
	command := exec.Command(binary, args...)
	syscall.Sync() // what an earlier run left to write is not this one's work
	started := time.Now()
	said, err := command.CombinedOutput()
	c.wall += time.Since(started)
	if command.ProcessState.ExitCode() != wantStatus {
		b.Fatalf("%v: %v, want the exit status %d:\n%.2000s", args, err, wantStatus, said)
	}
	c.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	c.peakMiB = max(c.peakMiB, peakMiB(command))
}

func (c *cost) reportBeside(b *testing.B, render cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds()/float64(b.N), "s")
	b.ReportMetric(c.peakMiB, "peak-MiB")
	b.ReportMetric(render.wall.Seconds()/float64(b.N), "render-s")
	b.ReportMetric(c.wall.Seconds()/render.wall.Seconds(), "times-a-render")
	b.ReportMetric(c.cpu.Seconds()/render.cpu.Seconds(), "times-its-cpu")
}

// BenchmarkReview has a review output of a large cluster take turns with its real output. Each goes into a new
// directory, or over an earlier output that it changes on every node.
func BenchmarkReview(b *testing.B) {
	binary := build(b)
	configs := largeClusterConfigs(b)
	for _, name := range []string{"first", "again"} {
		b.Run(name, func(b *testing.B) {
			var render, review, earlier cost
			for b.Loop() {
				realOut, reviewOut := b.TempDir(), b.TempDir()
				if name == "again" {
					earlier.addRun(b, 0, binary, "--config", configs["every-node"], "--out", realOut)
					earlier.addRun(b, 0, binary, "--config", configs["every-node"], "--out", reviewOut, "--review")
				}
				render.addRun(b, 0, binary, "--config", configs["none"], "--out", realOut)
				review.addRun(b, 0, binary, "--config", configs["none"], "--out", reviewOut, "--review")
			}
			review.reportBeside(b, render)
		})
	}
}

// BenchmarkDiff has a diff of a large cluster take turns with a first render of it.
func BenchmarkDiff(b *testing.B) {
	binary := build(b)
	configs := largeClusterConfigs(b)
	for _, kind := range []string{"real", "review"} {
		output := []string{"--out", b.TempDir()}
		if kind == "review" {
			output = append(output, "--review")
		}
		mustRun(b, exec.Command(binary, append([]string{"--config", configs["none"]}, output...)...))
		for _, edit := range []string{"none", "one-node", "every-node"} {
			b.Run(kind+"/"+edit, func(b *testing.B) {
				wantStatus := 1
				if edit == "none" {
					wantStatus = 0
				}
				var render, diff cost
				for b.Loop() {
					render.addRun(b, 0, binary, "--config", configs[edit], "--out", b.TempDir())
					diff.addRun(b, wantStatus, binary, append([]string{"diff", "--config", configs[edit]}, output...)...)
				}
				diff.reportBeside(b, render)
			})
		}
	}
}

// largeClusterConfigs returns their paths, by which workers have another setting of the kubelet.
func largeClusterConfigs(b *testing.B) map[string]string {
	const setting = "kubelet: {maxPods: 99}"
	text := manyNodes(largeCluster, "[]")
	return map[string]string{
		"none":       writeConfig(b, text),
		"one-node":   writeConfig(b, strings.Replace(text, "name: w7,", "name: w7, "+setting+",", 1)),
		"every-node": writeConfig(b, text+"    "+setting+"\n"),
	}
}

// BenchmarkConfigSize reports the size of the first control-plane node's config with 10 MB of add-ons, beside that
// of the second, which has no copy of them.
func BenchmarkConfigSize(b *testing.B) {
	binary := build(b)
	for system, extension := range map[string]string{"flatcar": ".ign", "ubuntu": ".yaml"} {
		b.Run(system, func(b *testing.B) {
			config := writeConfig(b, "")
			addons := must(sample.WriteAddons(filepath.Dir(config)))
			text := exampleUpToPools("metal") + "machineDefaults: {os: " + system + "}\n" +
				"addons: [" + strings.Join(addons, ", ") + "]\n"
			if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
				b.Fatal(err)
			}
			var render cost
			var out string
			for b.Loop() {
				out = b.TempDir()
				render.addRun(b, 0, binary, "--config", config, "--out", out)
			}
			sizeMiB := func(node string) float64 {
				return float64(must(os.Stat(filepath.Join(out, "machines", node+extension))).Size()) / (1 << 20)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(render.wall.Seconds()/float64(b.N), "s")
			b.ReportMetric(render.peakMiB, "peak-MiB")
			b.ReportMetric(sizeMiB("master-1"), "first-config-MiB")
			b.ReportMetric(sizeMiB("master-2"), "second-config-MiB")
		})
	}
}
