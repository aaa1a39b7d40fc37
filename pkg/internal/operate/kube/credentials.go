package kube

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Credentials are an identity and the CA that it trusts. They make clients, and no client changes them.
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
	config.UserAgent = "render"
	config.QPS = -1 // no rate limit in the client
	config.WarningHandler = rest.NoWarnings{}
	return Credentials{config}
}

// Dial returns a client that uses the environment's proxy, as kubectl does. If the server's certificate
// does not have the URL's host yet, the client checks it for "kubernetes", a name that every API server has.
func (c Credentials) Dial(_ context.Context, server string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Host = server
	byCommonName := rest.CopyConfig(config)
	byCommonName.ServerName = "kubernetes"
	fallback, err := rest.TransportFor(byCommonName)
	if err != nil {
		return nil, err
	}
	config.Wrap(func(first http.RoundTripper) http.RoundTripper { return eitherName{first, fallback} })
	return newClient(config)
}

// eitherName decides for each request, since the servers behind one address get a new name one after the other.
type eitherName struct{ first, fallback http.RoundTripper }

func (e eitherName) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := e.first.RoundTrip(request)
	if _, wrongName := errors.AsType[x509.HostnameError](err); !wrongName {
		return response, err
	}
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		again.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return e.fallback.RoundTrip(again)
}

// WrappedRoundTripper lets client-go find the connections to close.
func (e eitherName) WrappedRoundTripper() http.RoundTripper { return e.first }

// Connect returns a client for the API server at a URL, which it dials with no proxy.
func (c Credentials) Connect(server string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Host = server
	config.Proxy = noProxy
	return newClient(config)
}

// ConnectWildcard returns a client for the server on this host that listens on every address, and for
// no other server. It dials 127.0.0.2, a loopback address that nothing binds by itself.
func (c Credentials) ConnectWildcard(port int) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.ServerName = "localhost"
	return Credentials{config}.Connect(fmt.Sprintf("https://127.0.0.2:%d", port))
}

// ConnectLoopback returns a client for a controller-manager or scheduler on this host.
// Those make a self-signed certificate at each start, so there is nothing to verify it against.
func (c Credentials) ConnectLoopback(port int) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Insecure = true
	config.CAFile = ""
	config.CAData = nil
	return Credentials{config}.Connect(fmt.Sprintf("https://127.0.0.1:%d", port))
}

func newClient(config *rest.Config) (*Client, error) {
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{rest: client, config: config, resources: map[string][]metav1.APIResource{}}, nil
}

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }
