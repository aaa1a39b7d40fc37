package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// BenchmarkServe has 5,000 machines fetch their configs on loopback, 500 at a time, each on a new connection.
func BenchmarkServe(b *testing.B) {
	const (
		machines = 5000
		atOnce   = 500
	)
	binary := build(b)
	dir := b.TempDir()
	config := []byte(`apiVersion: renderer/v1
kind: ClusterConfig
name: big
kubernetes: '1.34'
delivery: {url: 'https://127.0.0.1'}
network: {podCIDR: 10.128.0.0/9}
controlPlane: {nodes: [{name: m0, address: 192.0.2.10}]}
pools:
- name: workers
  nodes:
`)
	for i := range machines {
		config = fmt.Appendf(config, "  - {name: w%d}\n", i)
	}
	rendering := exec.Command(binary, "--config", "-", "--out", dir)
	rendering.Stdin = bytes.NewReader(config)
	mustRun(b, rendering)

	server := exec.Command(binary, "serve", "--assets", dir, "--listen", "127.0.0.1:0")
	messages, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		b.Fatal("the server did not start")
	}
	defer func() { _ = server.Process.Kill() }()
	lines := bufio.NewScanner(messages)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "listening on ") {
	}
	url := strings.TrimPrefix(lines.Text(), "listening on ")
	go func() { _, _ = io.Copy(io.Discard, messages) }()

	read := func(name string) []byte {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // a missing file fails the fetch
		return data
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(read("tls/kube-apiserver/ca.crt"))
	transport := &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}
	token := regexp.MustCompile(`Bearer \w+`)
	fetch := func(name string) error {
		request, _ := http.NewRequest(http.MethodGet, url+"/config/"+name, nil) // the URL is well formed
		request.Header.Set("Authorization", string(token.Find(read("pointers/"+name+".ign"))))
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		if err != nil || !bytes.Equal(body, read("machines/"+name+".ign")) {
			return fmt.Errorf("%s: %s (%w)", name, response.Status, err)
		}
		return nil
	}
	for b.Loop() {
		var group errgroup.Group
		group.SetLimit(atOnce)
		for i := range machines {
			group.Go(func() error { return fetch(fmt.Sprint("w", i)) })
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
	}
	if server.Process.Signal(syscall.SIGTERM) != nil || server.Wait() != nil {
		b.Fatal("the server did not stop cleanly")
	}
	b.ReportMetric(peakMiB(server), "peak-MiB")
}
