// Package etcd talks to the etcd member on this node, to take snapshots and to change who the members are.
//
// A new member has no vote until it has caught up, so a machine that never comes costs no quorum.
// An old snapshot is removed only once a new one is verified and on the disk.
package etcd

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// LocalEndpoint is where a member listens on its own node.
var LocalEndpoint = fmt.Sprintf("https://127.0.0.1:%d", record.EtcdClientPort)

const callTimeout = 5 * time.Second

// Client is one member's connection to itself. It uses etcd's JSON gateway, which saves this program a
// gRPC client. It remembers nothing of the cluster: each operation starts by asking who the members are.
type Client struct {
	http     *http.Client
	endpoint string
	clock    clock.Clock
	// self is this node's name.
	self string
}

// Connect returns a client for the host's member, which listens at endpoint. It uses that member's credentials.
func Connect(h host.Host, endpoint string) (*Client, error) {
	node, err := h.Identity()
	if err != nil {
		return nil, err
	}
	if !node.Etcd {
		return nil, diag.Errorf("this runs on a member of etcd, and %s is not one", node.Name)
	}
	config, err := credentials(h)
	if err != nil {
		return nil, err
	}
	return &Client{
		http:     &http.Client{Transport: &http.Transport{TLSClientConfig: config}},
		endpoint: endpoint,
		clock:    h.Clock,
		self:     node.Name,
	}, nil
}

func credentials(h host.Host) (*tls.Config, error) {
	dir := path.Join(paths.Keys, string(pki.Etcd))
	cert, certErr := h.ReadFile(path.Join(dir, "etcd-server.crt"))
	key, keyErr := h.ReadFile(path.Join(dir, "etcd-server.key"))
	ca, caErr := h.ReadFile(path.Join(dir, pki.EtcdCA.Cert()))
	if err := errors.Join(certErr, keyErr, caErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("reading the member's certificate in %s: %w", dir, err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	return config, nil
}

// empty is a request or an answer with no fields.
type empty = struct{}

// post returns the body of a successful answer, for the caller to close.
func post[Request any](ctx context.Context, c *Client, url string, value Request) (io.ReadCloser, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	refusal := struct{ Message string }{response.Status}
	_ = json.NewDecoder(response.Body).Decode(&refusal) // if the body is not JSON, the status has to do
	return nil, errors.New("etcd says: " + refusal.Message)
}

// call is post for an answer that is one JSON value.
func call[Answer, Request any](ctx context.Context, c *Client, url string, value Request) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var answer Answer
	body, err := post(ctx, c, url, value)
	if err != nil {
		return answer, err
	}
	err = json.NewDecoder(body).Decode(&answer)
	return answer, errors.Join(err, body.Close())
}
