package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

func TestCheckRefusesOnlyWhatWaitingCannotFix(t *testing.T) {
	s := newSite(t)
	check(t, s.Check())
	check(t, s.render().Check())
	delete(s.files, asset.DeliveryKey)
	if err := s.render().Check(); !strings.Contains(fmt.Sprint(err), "set delivery.url") {
		t.Errorf("got %v", err)
	}
}

func TestTheCertificateIsThatOfTheLastWholeOutput(t *testing.T) {
	s := newSite(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- s.Serve(ctx, listener) }()
	want := func(trust *tls.Config, part string) {
		t.Helper()
		client := http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
		response, err := client.Get("https://" + listener.Addr().String() + "/healthz")
		got := fmt.Sprint(err)
		if err == nil {
			got = response.Status
			check(t, response.Body.Close())
		}
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want %q", got, part)
		}
	}
	machine := &tls.Config{RootCAs: s.roots}
	want(machine, "failed to verify certificate")
	want(&tls.Config{InsecureSkipVerify: true}, "503 Service")
	s.render()
	want(machine, "200 OK")
	check(t, os.Remove(filepath.Join(s.dir, asset.Checksums)))
	want(machine, "503 Service")

	stop()
	check(t, <-ended)
	if log := s.takeLog(); !strings.Contains(log, "TLS handshake error") {
		t.Errorf("the failed handshake is not in the log:\n%s", log)
	}
}
