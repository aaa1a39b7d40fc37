package agent_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// signingAPI answers a request for a certificate at the second look.
type signingAPI struct {
	code   int
	status certificatesv1.CertificateSigningRequestStatus
	csr    certificatesv1.CertificateSigningRequest
	looks  int
}

func (a *signingAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost {
		if err := json.NewDecoder(request.Body).Decode(&a.csr); err != nil {
			return nil, err
		}
		a.csr.Name = "one"
	} else if a.looks++; a.looks > 1 {
		a.csr.Status = a.status
	}
	response := httptest.NewRecorder()
	response.WriteHeader(a.code)
	err := json.NewEncoder(response).Encode(a.csr)
	return response.Result(), err
}

const earlierClientCert = "/var/lib/kubelet/pki/kubelet-client-earlier.pem"

func joinedWorker(t *testing.T, api *signingAPI) (*node, agentapi.Request) {
	n := installedNode(t, "w0")
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: time.Hour, Now: time.Now()}
	ca, err := issuer.NewCA(pki.KubernetesCA)
	check(t, err)
	pair, err := issuer.Issue(pki.Leaf{User: "system:node:w0", Groups: []string{"system:nodes"}, Client: true}, ca)
	check(t, err)
	cert, key, err := pair.Encode()
	check(t, err)
	n.Put(earlierClientCert, string(cert)+string(key))
	check(t, n.WriteEntry(paths.KubeletClientCert, host.Link(earlierClientCert)))
	n.Put(paths.KubeletServerCert, "earlier")
	n.Put(paths.KubeletKubeconfig, "earlier")
	n.agent.Connect = func(_ kube.Credentials, server string) (*kube.Client, error) {
		return kube.FromTransport(api).Connect(server)
	}
	certificates := []string{paths.KubeletClientCert, paths.KubeletServerCert}
	return n, agentapi.Request{Task: agentapi.RenewKubelet, Certificates: certificates}
}

func TestAKubeletsCertificateIsAskedForInItsOwnName(t *testing.T) {
	api := &signingAPI{code: http.StatusOK}
	api.status.Certificate = []byte("issued\n")
	n, request := joinedWorker(t, api)
	n.do(request)

	block, _ := pem.Decode(api.csr.Spec.Request)
	asked, err := x509.ParseCertificateRequest(block.Bytes)
	check(t, err)
	wantEqual(t, "CN=system:node:w0,O=system:nodes", asked.Subject.String())
	key, err := pki.ParseKey([]byte(n.Text(paths.KubeletClientCert)))
	check(t, err)
	wantEqual(t, true, pki.Pair{Cert: &x509.Certificate{PublicKey: asked.PublicKey}, Key: key}.Matches())
	wantIn(t, n.Text(paths.KubeletClientCert), "issued\n")
	link, err := n.ReadEntry(paths.KubeletClientCert)
	check(t, err)
	wantEqual(t, true, link.IsLink() && !n.Exists(paths.KubeletServerCert))
	wantEqual(t, []string{"systemctl restart kubelet.service"}, n.events)
}

func TestAKubeletKeepsItsCertificatesIfItsRequestIsDenied(t *testing.T) {
	api := &signingAPI{code: http.StatusOK}
	api.status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: "Denied", Message: "by hand"}}
	n, request := joinedWorker(t, api)
	wantIn(t, n.call(request).Error, "was refused: by hand")
	wantEqual(t, true, n.LinksTo(paths.KubeletClientCert, earlierClientCert) && n.Exists(paths.KubeletServerCert))
	wantEqual(t, 0, len(n.events))
}

func TestAKubeletThatIsNoLongerTrustedJoinsAgain(t *testing.T) {
	n, request := joinedWorker(t, &signingAPI{code: http.StatusUnauthorized})
	n.do(request)
	wantEqual(t, false, n.Exists(paths.KubeletClientCert) || n.Exists(paths.KubeletKubeconfig))
	wantEqual(t, []string{"systemctl restart kubelet.service"}, n.events)
}
