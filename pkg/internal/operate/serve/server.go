package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	maxConnections = 4 * maxRequests
	maxHeaderBytes = 8 << 10
	// gracePeriod ends before Docker kills the container, after ten seconds.
	gracePeriod = 8 * time.Second
)

// Check returns an error if the directory holds an output that waiting will not make fit to serve.
func (h *Handler) Check() error {
	// This source is silent, since the caller reports the error.
	trial := &source{dir: h.source.dir, clock: h.clock, log: func(string, ...any) {}}
	trial.current()
	if _, final := diag.As(trial.failure); final || errors.Is(trial.failure, fs.ErrPermission) {
		return trial.failure
	}
	h.source.current()
	return nil
}

// Serve serves over TLS until ctx ends, and then lets the requests in progress finish.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	tlsConfig, err := h.tlsConfig()
	if err != nil {
		return err
	}
	var http1 http.Protocols // a machine makes one request, and HTTP/2 would only cost memory
	http1.SetHTTP1(true)
	server := &http.Server{
		Handler:           h,
		Protocols:         &http1,
		TLSConfig:         tlsConfig,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(logWriter(h.log), "", 0),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       10 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(netutil.LimitListener(listener, maxConnections), "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gracePeriod)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}

// tlsConfig presents a self-signed certificate until there is an output. No machine trusts
// that one, so each tries again, and a person can still read the 503.
func (h *Handler) tlsConfig() (*tls.Config, error) {
	selfSigned, err := pki.Issuer{Algorithm: record.ECDSAP256, Now: h.clock.Now()}.NewCA("not-rendered-yet")
	if err != nil {
		return nil, err
	}
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if cert := h.source.certificate(); cert != nil {
			return cert, nil
		}
		return &tls.Certificate{Certificate: [][]byte{selfSigned.Cert.Raw}, PrivateKey: selfSigned.Key}, nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate}, nil
}

// logWriter passes the HTTP server's own errors to the log.
type logWriter func(format string, args ...any)

func (w logWriter) Write(line []byte) (int, error) {
	w("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
