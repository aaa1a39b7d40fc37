// Package etcd talks to the etcd member on this node: for snapshots, and to change who the members are.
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
	"os"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Client uses etcd's JSON gateway, which saves this program a gRPC client.
type Client struct {
	http *http.Client
	// self is this node's name.
	self string
}

var local = fmt.Sprintf("https://127.0.0.1:%d", record.EtcdClientPort)

// Connect returns a client with the credentials of this node's member.
func Connect() (*Client, error) {
	node, err := host.Local("/").Identity()
	if err != nil {
		return nil, err
	} else if !node.Etcd {
		return nil, diag.Errorf("this runs on a member of etcd, and %s is not one", node.Name)
	}
	keys := path.Join(paths.Keys, string(pki.Etcd))
	pair, pairErr := tls.LoadX509KeyPair(keys+"/etcd-server.crt", keys+"/etcd-server.key")
	ca, caErr := os.ReadFile(path.Join(keys, pki.EtcdCA.Cert()))
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	return &Client{&http.Client{Transport: &http.Transport{TLSClientConfig: config}}, node.Name}, errors.Join(pairErr, caErr)
}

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
	refusal := struct{ Message string }{response.Status}
	_, _ = json.NewDecoder(response.Body).Decode(&refusal), response.Body.Close()
	return nil, errors.New("etcd says: " + refusal.Message)
}

func call[Answer, Request any](ctx context.Context, c *Client, url string, value Request) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	body, err := post(ctx, c, url, value)
	if err != nil {
		return answer, err
	}
	err = json.NewDecoder(body).Decode(&answer)
	return answer, errors.Join(err, body.Close())
}
