package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate/csr"
	"k8s.io/client-go/util/keyutil"

	"github.com/renderer/renderer/e2e/tools"
)

// requestCert asks for a node's certificate as a kubelet does, and waits for it: a
// serving one for the names in serves, or with none a client's.
func requestCert(ctx context.Context, config *rest.Config, node string, serves ...string) (certPEM, keyPEM []byte, err error) {
	signer, usage := certificatesv1.KubeAPIServerClientKubeletSignerName, certificatesv1.UsageClientAuth
	var names []string
	var addresses []net.IP
	for _, name := range serves {
		signer, usage = certificatesv1.KubeletServingSignerName, certificatesv1.UsageServerAuth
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
	request, requestErr := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, names, addresses)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(requestErr, keyErr); err != nil {
		return nil, nil, err
	}
	api := kubernetes.NewForConfigOrDie(config)
	name, uid, err := csr.RequestCertificateWithContext(ctx, api, request, "", signer, nil, []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, usage}, key)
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
		_, err := kubernetes.NewForConfigOrDie(token).CoreV1().Secrets("kube-system").List(t.Context(), metav1.ListOptions{})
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
