package cli_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"path"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// endpoint is one side of a connection, in PEM: whom it trusts, and who it is.
type endpoint struct{ ca, cert, key string }

func (e endpoint) config() (*tls.Config, error) {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(e.ca))
	config := &tls.Config{
		RootCAs:                trusted,
		ClientCAs:              trusted,
		ClientAuth:             tls.VerifyClientCertIfGiven,
		SessionTicketsDisabled: true,
	}
	if e.cert == "" {
		return config, nil
	}
	pair, err := tls.X509KeyPair([]byte(e.cert), []byte(e.key))
	config.Certificates = []tls.Certificate{pair}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, err
}

// handshake has each side verify the other, in memory.
func handshake(client, server endpoint, target string) error {
	clientConfig, clientErr := client.config()
	serverConfig, serverErr := server.config()
	parsed, err := url.Parse(target)
	if err := errors.Join(clientErr, serverErr, err); err != nil {
		return err
	}
	clientConfig.ServerName = parsed.Hostname()
	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- errors.Join(tls.Server(far, serverConfig).Handshake(), far.Close()) }()
	_ = near.SetDeadline(time.Now().Add(10 * time.Second)) // a refusal can leave both sides writing
	return errors.Join(tls.Client(near, clientConfig).Handshake(), near.Close(), <-served)
}

// kubeconfig returns the client that a file describes, and its server.
func (p project) kubeconfig(files map[string]string, name string) (endpoint, string) {
	config, err := clientcmd.Load([]byte(files[name]))
	p.check(err)
	context := config.Contexts[config.CurrentContext]
	cluster := config.Clusters[context.Cluster]
	user := config.AuthInfos[context.AuthInfo]
	either := func(inline []byte, file string) string {
		return cmp.Or(string(inline), files[path.Join(path.Dir(name), file)])
	}
	return endpoint{
		ca:   either(cluster.CertificateAuthorityData, cluster.CertificateAuthority),
		cert: either(user.ClientCertificateData, user.ClientCertificate),
		key:  either(user.ClientKeyData, user.ClientKey),
	}, cluster.Server
}

// flags returns the values on a static pod's command line.
func (p project) flags(pod string) map[string]string {
	values := map[string]string{}
	for _, arg := range p.pod(pod).Containers[0].Command {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		values[name] = value
	}
	return values
}
