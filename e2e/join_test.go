package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate/csr"
	"k8s.io/client-go/util/keyutil"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

// requestCert asks for a node's certificate as a kubelet does, and waits for it: a
// serving one for the names in serves, or with none a client's.
func requestCert(
	ctx context.Context, config *rest.Config, node string, serves ...string,
) (certPEM, keyPEM []byte, err error) {
	signer := certificatesv1.KubeAPIServerClientKubeletSignerName
	usage := certificatesv1.UsageClientAuth
	var names []string
	var addresses []net.IP
	for _, name := range serves {
		signer = certificatesv1.KubeletServingSignerName
		usage = certificatesv1.UsageServerAuth
		if ip := net.ParseIP(name); ip != nil {
			addresses = append(addresses, ip)
		} else {
			names = append(names, name)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	subject := &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}
	request, requestErr := cert.MakeCSR(key, subject, names, addresses)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(requestErr, keyErr); err != nil {
		return nil, nil, err
	}
	api := kubernetes.NewForConfigOrDie(config)
	usages := []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, usage}
	name, uid, err := csr.RequestCertificateWithContext(ctx, api, request, "", signer, nil, usages, key)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	certPEM, err = csr.WaitForCertificate(ctx, api, name, uid)
	return certPEM, keyPEM, err
}

// join trades a join token for a node's credentials.
func join(t *testing.T, token *rest.Config, name string) *rest.Config {
	eventually(t, 30*time.Second, "the join token is known, and may read no Secret", func() error {
		secrets := kubernetes.NewForConfigOrDie(token).CoreV1().Secrets("kube-system")
		_, err := secrets.List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) {
			return fmt.Errorf("listing Secrets gave %w", err)
		}
		return nil
	})
	node := rest.AnonymousClientConfig(token)
	var err error
	node.CertData, node.KeyData, err = requestCert(t.Context(), token, name)
	tools.Check(t, err)
	return node
}

// joinToken returns the credentials that the pool's config has now.
func (c *cluster) joinToken() *rest.Config {
	return restConfig(c.t, filepath.Join(c.Output.Unpack(c.t, "workers"), "etc/kubernetes/pki/kubelet/join-kubeconfig"))
}

func (c *cluster) checkJoinTokenLimits() {
	token := c.joinToken()
	denied := func(what string, err error) {
		if err == nil || !strings.Contains(err.Error(), "denied") {
			c.t.Errorf("%s: got %v, want a denial", what, err)
		}
	}
	for _, name := range []string{"m0", lab.Address(10)} {
		_, _, err := requestCert(c.ctx(), token, name)
		denied("a client certificate for "+name, err)
	}

	// A node of its own making may claim any address, and still gets no certificate for a control-plane node's.
	newcomer := join(c.t, token, "newcomer")
	claimed := []string{"newcomer", "m0", lab.Address(10), lab.Endpoint, "kubernetes.default.svc"}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "newcomer"}}
	for _, name := range claimed {
		address := corev1.NodeAddress{Type: corev1.NodeInternalDNS, Address: name}
		node.Status.Addresses = append(node.Status.Addresses, address)
	}
	_, err := kubernetes.NewForConfigOrDie(newcomer).CoreV1().Nodes().Create(c.ctx(), node, metav1.CreateOptions{})
	tools.Check(c.t, err)
	for _, name := range claimed[1:] {
		_, _, err := requestCert(c.ctx(), newcomer, "newcomer", name)
		denied("a serving certificate for "+name, err)
	}
	own, _, err := requestCert(c.ctx(), newcomer, "newcomer", "newcomer")
	tools.Check(c.t, err)
	certs, err := cert.ParseCertsPEM(own)
	tools.Check(c.t, err)
	trusted, err := cert.NewPoolFromBytes(c.config.CAData)
	tools.Check(c.t, err)
	if _, err := certs[0].Verify(x509.VerifyOptions{Roots: trusted}); err == nil {
		c.t.Error("clients of the API trust a kubelet's serving certificate")
	}
	c.checkNodePolicy(newcomer)
	tools.Check(c.t, c.api().CoreV1().Nodes().Delete(c.ctx(), "newcomer", metav1.DeleteOptions{}))
}

// checkNodePolicy takes the credentials of the Node newcomer, and the token that a worker's flannel pod has.
func (c *cluster) checkNodePolicy(newcomer *rest.Config) {
	worker := c.workers[0].Name
	flannel := rest.AnonymousClientConfig(c.config)
	pod := c.mustKubectl("get", "pods", "-n", "kube-system", "-l", "k8s-app=flannel",
		"--field-selector", "spec.nodeName="+worker, "-o", "jsonpath={.items[0].metadata.name}")
	flannel.BearerToken = strings.TrimSpace(c.mustKubectl("create", "token", "-n", "kube-system", "flannel",
		"--bound-object-kind", "Pod", "--bound-object-name", pod))
	const reserved = "node.kubernetes.io/control-plane"
	for _, test := range []struct {
		as                   *rest.Config
		node, label, refusal string
	}{
		{newcomer, "newcomer", "example.com/a", ""},
		{newcomer, "newcomer", reserved, "may take the masters' label"},
		{flannel, worker, "example.com/a", ""},
		{flannel, worker, reserved, "may take the masters' label"},
		{flannel, "m0", "example.com/a", "only its own Node"},
	} {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: ""}}}`, test.label)
		_, err := kubernetes.NewForConfigOrDie(test.as).CoreV1().Nodes().PatchStatus(c.ctx(), test.node, patch)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			c.t.Errorf("labelling %s with %s: got %v, want %q", test.node, test.label, err, test.refusal)
		}
	}
}
