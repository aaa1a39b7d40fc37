package rotation

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// checkTrust holds the rule: every peer accepts every credential that may be shown to it. It goes by the files
// alone, and knows nothing of phases. A machine that is off counts, since it may come back at any time.
func (w *world) checkTrust() {
	w.t.Helper()
	if w.isCutOffOnPurpose || w.t.Failed() {
		return
	}
	for _, server := range w.withRole(change.ControlPlane) {
		w.checkKubelets(server)
		w.checkEtcd(server)
		if !w.podsAreRestored {
			w.checkPods(server)
		}
		w.checkControlPlane(server)
	}
	for _, worker := range w.withRole(change.Worker) {
		hasToken := func(token string) bool {
			return bytes.Contains(worker.key(pki.Kubelet, "join-kubeconfig"), []byte(token))
		}
		if !slices.ContainsFunc(w.joinTokens, hasToken) {
			w.t.Errorf("the API does not have the join token of %s", worker.name)
		}
	}
}

func (w *world) checkKubelets(server *host) {
	api := func(name string) []byte { return server.key(pki.APIServer, name) }
	for _, h := range w.withRole(change.ControlPlane, change.Worker) {
		client := h.Files.Read(paths.KubeletClientCert)
		if h.role == change.ControlPlane {
			client = h.key(pki.Kubelet, "kubelet.crt")
		}
		trusted := h.Files.Read(paths.ClusterCA)
		between := " between " + server.name + " and " + h.name
		w.verify("the API"+between, api("apiserver.crt"), trusted)
		w.verify("the kubelet's client"+between, api("apiserver-kubelet-client.crt"), trusted)
		w.verify("the kubelet as a client"+between, client, api("ca.crt"))
		w.verify("the kubelet as a server"+between, h.Files.Read(paths.KubeletServerCert), api("kubelet-ca.crt"))
	}
}

func (w *world) checkEtcd(server *host) {
	members := slices.DeleteFunc(w.withRole(change.ControlPlane, change.Etcd), func(h *host) bool { return !h.Identity().Etcd })
	for _, member := range members {
		trusted := member.key(pki.Etcd, "etcd-ca.crt")
		between := " between " + server.name + " and " + member.name
		w.verify("etcd's client"+between, server.key(pki.APIServer, "apiserver-etcd-client.crt"), trusted)
		w.verify("etcd"+between, member.key(pki.Etcd, "etcd-server.crt"), server.key(pki.APIServer, "etcd-ca.crt"))
		for _, peer := range members {
			w.verify("the peer "+peer.name+" at "+member.name, peer.key(pki.Etcd, "etcd-peer.crt"), trusted)
		}
	}
}

func (w *world) checkPods(server *host) {
	verifies := keyIDs(server.key(pki.APIServer, secrets.ServiceAccountPublicKey))
	for _, p := range w.pods {
		w.verify("the API of "+server.name+" in "+p.name, server.key(pki.APIServer, "apiserver.crt"), p.cas)
		w.verify("the kubelet of "+server.name+" in "+p.name, server.Files.Read(paths.KubeletServerCert), p.kubeletCA)
		if !slices.Contains(verifies, p.tokenKeyID) {
			w.t.Errorf("%s refuses the token of %s", server.name, p.name)
		}
	}
	token := kubetest.Read[corev1.Secret](w.site.API, tokenSecretPath).Data[corev1.ServiceAccountTokenKey]
	header, _ := base64.RawURLEncoding.DecodeString(string(token))
	if token != nil && !slices.ContainsFunc(verifies, func(id string) bool { return strings.Contains(string(header), id) }) {
		w.t.Errorf("%s refuses the token in a Secret", server.name)
	}
}

func (w *world) checkControlPlane(server *host) {
	w.verify("the API of "+server.name+" at its controller-manager",
		server.key(pki.APIServer, "apiserver.crt"), server.key(pki.ControllerManager, "ca.crt"))
	if !slices.Contains(encryptionKeys(server), w.storedBy) {
		w.t.Errorf("%s cannot decrypt the Secret", server.name)
	}
	for _, other := range w.withRole(change.ControlPlane) {
		between := " between " + server.name + " and " + other.name
		w.verify("the front proxy"+between,
			server.key(pki.APIServer, "front-proxy-client.crt"), other.key(pki.APIServer, "front-proxy-ca.crt"))
		w.verify("the guard"+between, server.key(pki.Guard, "guard.crt"), other.key(pki.APIServer, "ca.crt"))
		if !slices.Contains(keyIDs(other.key(pki.APIServer, secrets.ServiceAccountPublicKey)), w.signerKeyID(server)) {
			w.t.Errorf("a token is refused%s", between)
		}
		if !slices.Contains(encryptionKeys(other), encryptionKeys(server)[0]) {
			w.t.Errorf("a Secret cannot be decrypted%s", between)
		}
	}
}

// verify remembers what it has seen, since most of it is the same after a change.
func (w *world) verify(what string, presented, trusted []byte) {
	w.t.Helper()
	pair := sha256.Sum256(slices.Concat(presented, trusted))
	if w.verified[pair] {
		return
	}
	w.verified[pair] = true
	if err := accepts(presented, trusted); err != nil {
		w.t.Errorf("%s: %v", what, err)
	}
}

func accepts(presented, trusted []byte) error {
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	options.Roots.AppendCertsFromPEM(trusted)
	options.Intermediates.AppendCertsFromPEM(presented)
	cert, err := pki.ParseCert(presented)
	if err != nil {
		return err
	}
	_, err = cert.Verify(options)
	return err
}

// keyIDs names each public key in a file as Kubernetes does.
func keyIDs(text []byte) []string {
	var ids []string
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		sum := sha256.Sum256(block.Bytes)
		ids = append(ids, base64.RawURLEncoding.EncodeToString(sum[:]))
	}
	return ids
}

var namedKey = regexp.MustCompile(`name: key-\S+\s+secret: \S+`)

// encryptionKeys returns each with its name. The first encrypts.
func encryptionKeys(h *host) []string {
	return namedKey.FindAllString(string(h.key(pki.APIServer, "encryption.yaml")), -1)
}
