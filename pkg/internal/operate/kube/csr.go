package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrDenied means that a certificate request will never be signed.
var ErrDenied = errors.New("the request for a certificate was refused")

// RequestKubeletCertificate submits a request in PEM for a kubelet's client certificate, and returns its name.
// The controller-manager approves one that comes from that very kubelet.
func (c *Client) RequestKubeletCertificate(ctx context.Context, request []byte) (string, error) {
	body, err := sendJSON(ctx, asJSON(c.rest.Post().AbsPath(SigningRequests)), certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "render-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    request,
			SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	})
	if err != nil {
		return "", err
	}
	var created metav1.PartialObjectMetadata
	err = json.Unmarshal(body, &created)
	return created.Name, err
}

// IssuedCertificate returns that of a request, or an error while it has none.
func (c *Client) IssuedCertificate(ctx context.Context, name string) ([]byte, error) {
	csr, err := Get[certificatesv1.CertificateSigningRequest](ctx, c, SigningRequests+"/"+name)
	if err != nil || len(csr.Status.Certificate) > 0 {
		return csr.Status.Certificate, err
	}
	for _, condition := range csr.Status.Conditions {
		if condition.Type != certificatesv1.CertificateApproved {
			return nil, fmt.Errorf("%w: %s", ErrDenied, condition.Message)
		}
	}
	return nil, fmt.Errorf("the request %s has not been signed yet", name)
}
