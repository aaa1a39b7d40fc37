// Package renew keeps a node's own certificates valid, with the CAs that the node holds and no API.
package renew

import (
	"crypto/x509"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Renewal says which certificate was reissued, and why.
type Renewal struct {
	pki.Leaf
	Reason string
	// Left is how long the old one would still have lasted.
	Left time.Duration
}

// Node is a control-plane node or a member of etcd.
type Node struct {
	record.Identity
	Host host.Host
}

// Leaves reissues the certificates that need it. rec is the last record that the node saw, or nil.
// If one cannot be written, the others are still renewed.
func (n Node) Leaves(rec *record.Record) ([]Renewal, error) {
	issuer := n.issuer(rec)
	var renewals []Renewal
	var failures error
	cas := authorities{}
	for _, leaf := range n.wanted(rec) {
		ca, err := cas.get(n, leaf.CA, issuer.Now)
		if err != nil {
			return renewals, errors.Join(failures, err)
		}
		renewal, err := n.renew(leaf, ca, issuer)
		if err != nil {
			failures = errors.Join(failures, err)
		} else if renewal.Reason != "" {
			renewals = append(renewals, renewal)
		}
	}
	return renewals, failures
}

// Due reports whether Leaves has anything to do, or an error to tell.
func (n Node) Due(rec *record.Record) bool {
	issuer := n.issuer(rec)
	cas := authorities{}
	return slices.ContainsFunc(n.wanted(rec), func(leaf pki.Leaf) bool {
		ca, err := cas.get(n, leaf.CA, issuer.Now)
		return err != nil || whyDue(n.read(leaf), leaf, ca, issuer) != ""
	})
}

// authorities has the CAs that one pass has read.
type authorities map[pki.Authority]pki.Pair

func (a authorities) get(n Node, name pki.Authority, now time.Time) (pki.Pair, error) {
	if ca, isRead := a[name]; isRead {
		return ca, nil
	}
	ca, err := n.readCA(name, now)
	if err == nil {
		a[name] = ca
	}
	return ca, err
}

// whyDue returns "" if a certificate needs no renewal.
func whyDue(have pki.Pair, leaf pki.Leaf, ca pki.Pair, issuer pki.Issuer) string {
	if have.Cert == nil || have.Key == nil {
		return "it was missing or damaged"
	}
	reason := issuer.Stale(have, leaf, ca)
	hasChain := len(leaf.Serves) == 0 || slices.EqualFunc(have.Chain, ca.Chain, (*x509.Certificate).Equal)
	if reason == "" && !hasChain {
		return "its chain changed"
	}
	return reason
}

// Refresh is for a certificate that is not among the node's files. If have needs replacing, it returns a new key and
// certificate, and why. Otherwise the reason is empty.
func (n Node) Refresh(leaf pki.Leaf, have pki.Pair, rec *record.Record) (pair pki.Pair, reason string, err error) {
	issuer := n.issuer(rec)
	ca, err := n.readCA(leaf.CA, issuer.Now)
	if err != nil {
		return have, "", err
	}
	reason = whyDue(have, leaf, ca, issuer)
	if reason == "" {
		return have, "", nil
	}
	pair, err = issuer.Issue(leaf, ca)
	return pair, reason, err
}

func (n Node) issuer(rec *record.Record) pki.Issuer {
	issuer := pki.Issuer{Algorithm: n.KeyAlgorithm, Lifetime: time.Duration(n.CertLifetime), Now: n.Host.Clock.Now()}
	if rec != nil {
		issuer.Algorithm = rec.KeyAlgorithm
		issuer.Lifetime = time.Duration(rec.CertLifetime)
	}
	return issuer
}

func (n Node) readCA(name pki.Authority, now time.Time) (pki.Pair, error) {
	dir, err := n.Host.Path(paths.Secrets)
	if err != nil {
		return pki.Pair{}, err
	}
	return secrets.ReadCA(dir, name, now)
}

// wanted returns the certificates that the node should have.
func (n Node) wanted(rec *record.Record) []pki.Leaf {
	var leaves []pki.Leaf
	if n.Etcd {
		leaves = pki.EtcdLeaves(n.Node)
	}
	switch {
	case n.Hosting == "":
		return leaves
	case rec != nil:
		return append(leaves, pki.ControlPlaneLeaves(*rec, n.Node)...)
	}
	// Until it has seen the record, a control-plane node goes by the names that its API server has.
	guess := record.Record{Metrics: record.Metrics{ControlPlane: len(n.MetricsAuthorizers) > 0}}
	if !n.ExternalEtcd {
		guess.Etcd = []record.Node{n.Node}
	}
	for _, leaf := range pki.ControlPlaneLeaves(guess, n.Node) {
		if leaf.Holder == pki.APIServer && len(leaf.Serves) > 0 {
			leaf.Serves = n.presentNames(leaf)
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}

// presentNames returns those that a server's certificate has now or, if it is lost, the node's own.
func (n Node) presentNames(leaf pki.Leaf) []string {
	if cert := n.read(leaf).Cert; cert != nil {
		return pki.Names(cert)
	}
	return n.LocalNames()
}

// stem returns the path of a certificate and of its key, without .crt or .key.
func stem(leaf pki.Leaf) string { return path.Join(paths.Keys, string(leaf.Holder), leaf.Name) }

// read leaves nil what is missing or damaged.
func (n Node) read(leaf pki.Leaf) pki.Pair {
	cert, _ := n.Host.ReadFile(stem(leaf) + ".crt")
	key, _ := n.Host.ReadFile(stem(leaf) + ".key")
	return pki.PairIn(cert, key)
}

// renew keeps the key where it can. Then one rename is the whole change, and no program reads half of it.
// The renewal has no reason if the certificate needed none.
func (n Node) renew(leaf pki.Leaf, ca pki.Pair, issuer pki.Issuer) (Renewal, error) {
	have := n.read(leaf)
	renewal := Renewal{Leaf: leaf, Reason: whyDue(have, leaf, ca, issuer)}
	if have.Cert != nil && have.Key != nil {
		renewal.Left = have.Cert.NotAfter.Sub(issuer.Now)
	}
	if renewal.Reason == "" {
		return renewal, nil
	}
	if have.Cert != nil && have.Cert.CheckSignatureFrom(ca.Cert) != nil {
		have.Key = nil // whoever stole the earlier CA may have this key too
	}
	pair, err := issuer.Reissue(leaf, ca, have.Key)
	if err != nil {
		return renewal, err
	}
	cert, key, err := pair.Encode()
	if err != nil {
		return renewal, err
	}
	if pair.Key != have.Key {
		if err := n.Host.WriteFile(stem(leaf)+".key", key, 0o600); err != nil {
			return renewal, err
		}
	}
	return renewal, n.Host.WriteFile(stem(leaf)+".crt", cert, 0o644)
}
