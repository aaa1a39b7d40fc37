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
	// gracePeriod ends before Docker's own ten seconds.
	gracePeriod = 8 * time.Second
)

// Check returns an error if the directory holds an output that waiting will not make fit to serve.
func (h *Handler) Check() error {
	first := &trees{dir: h.trees.dir, log: func(string, ...any) {}}
	first.current()
	if _, final := diag.As(first.failure); final || errors.Is(first.failure, fs.ErrPermission) {
		return first.failure
	}
	h.trees.current()
	return nil
}

// Serve serves over TLS until ctx ends, and then lets the requests under way finish.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	// Until there is an output. No machine trusts it, and so each tries again; a person can still read the 503.
	stopgap, err := pki.Issuer{Algorithm: record.ECDSAP256, Now: time.Now()}.NewCA("not-rendered-yet")
	if err != nil {
		return err
	}
	var http1 http.Protocols // a machine makes one request, and HTTP/2 would only cost memory
	http1.SetHTTP1(true)
	server := &http.Server{
		Handler: h, Protocols: &http1, MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(logWriter(h.log), "", 0),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 10 * time.Second,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if cert := h.trees.certificate(); cert != nil {
				return cert, nil
			}
			return &tls.Certificate{Certificate: [][]byte{stopgap.Cert.Raw}, PrivateKey: stopgap.Key}, nil
		}},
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

type logWriter func(format string, args ...any)

func (w logWriter) Write(line []byte) (int, error) {
	w("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
