// Package kube talks to an API server. It uses client-go for credentials and
// transport only: its generated clients would add to the size and start-up of every command.
package kube

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	requestTimeout = 15 * time.Second
	probeTimeout   = 3 * time.Second
)

// Client is one identity at one server.
type Client struct {
	rest  *rest.RESTClient
	kinds map[string][]metav1.APIResource // by group and version
}

// Credentials are those of a kubeconfig.
type Credentials struct{ config *rest.Config }

// Load reads a kubeconfig.
func Load(kubeconfig string) (Credentials, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return Credentials{}, fmt.Errorf("reading %s: %w", kubeconfig, err)
	}
	return newCredentials(config), nil
}

// FromPEM returns credentials that trust a CA. With no certificate they are anonymous.
func FromPEM(ca, cert, key []byte) Credentials {
	return newCredentials(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: ca, CertData: cert, KeyData: key}})
}

// FromTransport returns credentials whose clients send every request through transport, and open no connection.
func FromTransport(transport http.RoundTripper) Credentials {
	return newCredentials(&rest.Config{WrapTransport: func(http.RoundTripper) http.RoundTripper { return transport }})
}

func newCredentials(config *rest.Config) Credentials {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.QPS, config.WarningHandler = "render", -1, rest.NoWarnings{}
	return Credentials{config}
}

// Dial returns a client as kubectl would have it, through the environment's proxy. If the server's certificate does not
// have the URL's name yet, it goes by one that every API server has.
func (c Credentials) Dial(ctx context.Context, server string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Host = server
	client, err := connect(config)
	if err != nil {
		return nil, err
	}
	_, err = client.Text(ctx, "/version")
	if _, unnamed := errors.AsType[x509.HostnameError](err); unnamed {
		config.ServerName = "kubernetes"
		return connect(config)
	}
	return client, nil
}

func connect(config *rest.Config) (*Client, error) {
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{rest: client, kinds: map[string][]metav1.APIResource{}}, err
}

// Connect returns a client for the API server at a URL, which it dials with no proxy.
func (c Credentials) Connect(server string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Host, config.Proxy = server, direct
	return connect(config)
}

// ConnectWildcard returns a client for the server on this host that listens on every
// address, and for no other: it dials one of loopback's that nothing would bind by itself.
func (c Credentials) ConnectWildcard(port int) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.ServerName = "localhost"
	return Credentials{config}.Connect(fmt.Sprintf("https://127.0.0.2:%d", port))
}

// ConnectLoopback returns a client for a controller-manager or scheduler on this
// host. Those make up their own certificate at each start, so there is none to verify.
func (c Credentials) ConnectLoopback(port int) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Insecure, config.CAFile, config.CAData = true, "", nil
	return Credentials{config}.Connect(fmt.Sprintf("https://127.0.0.1:%d", port))
}

// Probe asks a health endpoint. After a failure it drops its connection, so that it
// finds the server that has taken the port over.
func (c *Client) Probe(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	body, err := c.rest.Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
	if err == nil {
		return nil
	}
	c.Redial()
	for line := range strings.Lines(string(body)) {
		if check, failed := strings.CutPrefix(line, "[-]"); failed {
			return errors.New(strings.TrimSuffix(strings.TrimSpace(check), ": reason withheld"))
		}
	}
	return err
}

// Redial has the next request make a new connection.
func (c *Client) Redial() { utilnet.CloseIdleConnectionsFor(c.rest.Client.Transport) }

// Text returns the body at a path, which may have a query.
func (c *Client) Text(ctx context.Context, path string) ([]byte, error) {
	return send(ctx, c.rest.Get().RequestURI(path))
}

// Get returns the object or list at a path.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	var value T
	body, err := c.Text(ctx, path)
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

// Put replaces the object at a path.
func Put[T any](ctx context.Context, c *Client, path string, value T) error {
	return sendJSON(ctx, c.rest.Put().AbsPath(path).SetHeader("Content-Type", "application/json"), value)
}

// Merge changes the fields that patch has. They belong to a manager of their own, so Apply leaves them alone.
func Merge[T any](ctx context.Context, c *Client, path string, patch T) error {
	return sendJSON(ctx, c.rest.Patch(types.MergePatchType).AbsPath(path).Param("fieldManager", "render-status"), patch)
}

// Watch calls seen for each object at a path, and for each change, until the
// connection ends. gone is true for a deletion.
func Watch[T any](ctx context.Context, c *Client, path string, seen func(value T, gone bool)) error {
	stream, err := c.rest.Get().AbsPath(path).Param("watch", "true").MaxRetries(0).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object json.RawMessage
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) || event.Type == "ERROR" {
			return nil
		} else if err != nil {
			return err
		}
		var value T
		if err := json.Unmarshal(event.Object, &value); err != nil {
			return err
		}
		seen(value, event.Type == "DELETED")
	}
}

func sendJSON[T any](ctx context.Context, request *rest.Request, value T) error {
	body, err := json.Marshal(value)
	if err == nil {
		_, err = send(ctx, request.Body(body))
	}
	return err
}

// send does not retry: every caller is a loop that does.
func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	body, _ := result.Raw()
	return body, result.Error()
}

func direct(*http.Request) (*url.URL, error) { return nil, nil }
