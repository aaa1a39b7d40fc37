package guard

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const nodeUser = "system:node:"

// notYet is a reason to leave a request pending. Any other error denies it.
type notYet string

func (n notYet) Error() string { return string(n) }

// request is a kubelet's request that is the guard's to decide.
type request struct {
	*x509.CertificateRequest
	node string
	pool string // of the join token; empty for a serving certificate
}

// concernsGuard leaves alone a node's renewal of its own client certificate, which the
// controller-manager approves, and the requests of tokens that no render made.
func concernsGuard(csr certificatesv1.CertificateSigningRequest) bool {
	if len(csr.Status.Conditions) > 0 {
		return false
	}
	switch csr.Spec.SignerName {
	case certificatesv1.KubeletServingSignerName:
		return strings.HasPrefix(csr.Spec.Username, nodeUser)
	case certificatesv1.KubeAPIServerClientKubeletSignerName:
		return poolOf(csr.Spec) != ""
	}
	return false
}

func poolOf(spec certificatesv1.CertificateSigningRequestSpec) string {
	for _, group := range spec.Groups {
		if pool, ok := strings.CutPrefix(group, record.JoinGroupPrefix); ok {
			return pool
		}
	}
	return ""
}

// parseRequest checks the subject. The signers themselves check usages and the kinds of names.
func parseRequest(spec certificatesv1.CertificateSigningRequestSpec) (request, error) {
	block, _ := pem.Decode(spec.Request)
	if block == nil {
		return request{}, errors.New("the request is not PEM")
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return request{}, err
	}
	node, isNodeUser := strings.CutPrefix(parsed.Subject.CommonName, nodeUser)
	namesNode := isNodeUser && len(validation.IsDNS1123Subdomain(node)) == 0
	r := request{CertificateRequest: parsed, node: node}
	switch {
	case !namesNode || !slices.Equal(parsed.Subject.Organization, []string{"system:nodes"}):
		return r, errors.New("the subject is not a node's")
	case spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName:
		r.pool = poolOf(spec)
	case spec.Username != parsed.Subject.CommonName:
		return r, fmt.Errorf("%s asks for the certificate of %s", spec.Username, r.node)
	}
	return r, nil
}

// check returns nil if the request is to be approved. registered is the Node of that name, or nil.
func (r request) check(rec record.Record, registered *corev1.Node) error {
	if r.pool != "" {
		return r.checkJoin(rec, registered)
	}
	return r.checkServing(rec, registered)
}

func (r request) checkJoin(rec record.Record, registered *corev1.Node) error {
	if len(r.DNSNames)+len(r.IPAddresses) > 0 {
		return errors.New("a client certificate serves no names or addresses")
	}
	if owner, owned := ownerOf(slices.Concat(rec.ControlPlaneNodes, rec.Etcd), r.node); owned {
		return fmt.Errorf("%s belongs to the control-plane node %s", r.node, owner)
	}
	if !slices.ContainsFunc(rec.Pools, func(p record.Pool) bool { return p.Name == r.pool }) {
		return notYet("the cluster has no pool " + r.pool)
	}
	for _, pool := range rec.Pools {
		if _, named := ownerOf(pool.Nodes, r.node); named && pool.Name != r.pool {
			return fmt.Errorf("%s is a node of the pool %s, and this is the token of %s", r.node, pool.Name, r.pool)
		}
	}
	switch {
	case registered == nil:
		return nil
	case registered.Labels[record.PoolLabel] != r.pool:
		return notYet("a node of that name is registered outside the pool " + r.pool +
			"; delete the Node to let the machine move")
	case kube.NodeReady(*registered).Status == corev1.ConditionTrue:
		return notYet("a node of that name is Ready")
	}
	return nil
}

func (r request) checkServing(rec record.Record, registered *corev1.Node) error {
	named := rec.Nodes()
	names := slices.Concat(r.DNSNames, record.Strings(r.IPAddresses))
	// A cloud adds a machine's public address and name to its Node, and the API may go by those. A control-plane node
	// has the API server's key, so that gives it nothing new.
	servesAPI := record.HasNode(rec.ControlPlaneNodes, r.node)
	for _, name := range names {
		name = strings.TrimSuffix(strings.ToLower(name), ".")
		owner, owned := ownerOf(named, name)
		shared := strings.Contains(name, "*") || !servesAPI && slices.Contains(rec.APINames(), name)
		switch {
		case owned && owner != r.node:
			return fmt.Errorf("%s belongs to the node %s", name, owner)
		case !owned && shared:
			return fmt.Errorf("%s is not one node's name", name)
		}
	}
	for _, name := range names {
		isName := func(a corev1.NodeAddress) bool { return a.Address == name }
		if registered == nil || !slices.ContainsFunc(registered.Status.Addresses, isName) {
			return notYet("the Node does not list " + name + " among its addresses")
		}
	}
	return nil
}

// ownerOf returns the node that has a name or an address.
func ownerOf(nodes []record.Node, name string) (string, bool) {
	address, _ := netip.ParseAddr(name)
	for _, node := range nodes {
		if node.Name == name || slices.Contains(node.Addresses, address) {
			return node.Name, true
		}
	}
	return "", false
}
