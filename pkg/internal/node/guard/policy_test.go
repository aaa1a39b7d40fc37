package guard

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const recordText = `
endpoint: api.test:6443
clusterDomain: cluster.local
serviceCIDR: [10.3.0.0/16]
masters: [{name: m0, addresses: [192.0.2.10, "2001:db8::10"]}]
pools: [{name: a, nodes: [{name: a0, addresses: [192.0.2.20]}]}, {name: b}]
`

func asks(t *testing.T, commonName string, names ...string) []byte {
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: commonName, Organization: []string{"system:nodes"}}}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	key, keyErr := pki.NewKey(record.ECDSAP256)
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	if err := errors.Join(keyErr, err); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
}

func registered(pool string, ready corev1.ConditionStatus, addresses ...string) *corev1.Node {
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
	node.Labels = map[string]string{record.PoolLabel: pool}
	for _, address := range addresses {
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Address: address})
	}
	return node
}

func TestPolicy(t *testing.T) {
	rec, err := record.Parse(map[string]string{record.DataKey: recordText})
	if err != nil {
		t.Fatal(err)
	}
	type spec = certificatesv1.CertificateSigningRequestSpec
	join := func(pool, node string, names ...string) spec {
		return spec{SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Groups: []string{record.JoinGroupPrefix + pool}, Request: asks(t, nodeUser+node, names...)}
	}
	serve := func(user, node string, names ...string) spec {
		return spec{SignerName: certificatesv1.KubeletServingSignerName, Username: nodeUser + user, Request: asks(t, nodeUser+node, names...)}
	}
	claims := func(name string) *corev1.Node { return registered("b", "True", name) }
	for i, test := range []struct {
		spec spec
		node *corev1.Node
		want string
	}{
		{join("a", "new"), nil, "approved"},
		{join("a", "a0"), registered("a", "Unknown"), "approved"},
		{join("a", "a0"), registered("a", "True"), "waits: a node of that name is Ready"},
		{join("a", "old"), registered("b", "Unknown"), "waits: a node of that name is registered outside"},
		{join("gone", "new"), nil, "waits: the cluster has no pool"},
		{join("b", "a0"), nil, "denied: a0 is a node of the pool a"},
		{join("a", "m0"), nil, "denied: m0 belongs to the control-plane node"},
		{join("a", "192.0.2.10"), nil, "denied: 192.0.2.10 belongs to the control-plane node"},
		{join("a", "M0"), nil, "denied: the subject is not a node's"},
		{join("a", "new", "m0"), nil, "denied: a client certificate serves no names"},
		{spec{SignerName: certificatesv1.KubeletServingSignerName, Username: nodeUser + "x"}, nil, "denied: the request is not PEM"},
		{serve("m0", "m0", "m0", "2001:db8::10"), registered("", "True", "m0", "2001:db8::10"), "approved"},
		{serve("x", "x", "192.0.2.99"), claims("192.0.2.99"), "approved"},
		{serve("x", "x", "192.0.2.99"), nil, "waits: the Node does not list"},
		{serve("x", "m0", "m0"), claims("m0"), "denied: system:node:x asks for the certificate of m0"},
		{serve("x", "x", "M0"), claims("M0"), "denied: m0 belongs to the node m0"},
		{serve("x", "x", "192.0.2.20"), claims("192.0.2.20"), "denied: 192.0.2.20 belongs to the node a0"},
		{serve("x", "x", "api.test"), claims("api.test"), "denied: api.test is not one node's name"},
		{serve("x", "x", "10.3.0.1"), claims("10.3.0.1"), "denied: 10.3.0.1 is not one node's name"},
		{serve("x", "x", "*.test"), claims("*.test"), "denied: *.test is not one node's name"},
		{spec{SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Username: nodeUser + "x"}, nil, "not ours"},
		{spec{SignerName: certificatesv1.KubeAPIServerClientSignerName, Groups: []string{record.JoinGroupPrefix + "a"}}, nil, "not ours"},
	} {
		r, err := parseRequest(test.spec)
		if err == nil {
			err = r.check(rec, test.node)
		}
		got := "approved"
		if _, later := errors.AsType[notYet](err); !concernsGuard(certificatesv1.CertificateSigningRequest{Spec: test.spec}) {
			got = "not ours"
		} else if later {
			got = "waits: " + err.Error()
		} else if err != nil {
			got = "denied: " + err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("case %d: got %q, want %q", i, got, test.want)
		}
	}
}
