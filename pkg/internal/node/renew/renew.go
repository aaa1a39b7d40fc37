// Package renew keeps a node's own certificates valid, with the CAs that the node holds and no API.
package renew

import (
	"errors"
	"os"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// Renewal says which certificate was reissued, and why.
type Renewal struct {
	pki.Leaf
	Reason string
	// Left is how long the old one would still have lasted.
	Left time.Duration
}

// Node is a control-plane node or a member of etcd, whose root file system is at Root.
type Node struct {
	record.Identity
	Root string
}

// Leaves reissues those that need it. record is the last that the node saw, or nil.
func (n Node) Leaves(rec *record.Record, now time.Time) ([]Renewal, error) {
	issuer := pki.Issuer{Algorithm: n.KeyAlgorithm, Lifetime: time.Duration(n.CertLifetime), Now: now}
	if rec != nil {
		issuer.Algorithm, issuer.Lifetime = rec.KeyAlgorithm, time.Duration(rec.CertLifetime)
	}
	var renewals []Renewal
	var failures error
	cas := map[pki.Authority]pki.Pair{}
	for _, leaf := range n.table(rec) {
		if _, read := cas[leaf.CA]; !read {
			ca, err := secrets.ReadCA(path.Join(n.Root, paths.Secrets), leaf.CA, now)
			if err != nil {
				return renewals, errors.Join(failures, err)
			}
			cas[leaf.CA] = ca
		}
		renewal, err := n.renew(leaf, cas[leaf.CA], issuer)
		if failures = errors.Join(failures, err); err == nil && renewal.Reason != "" {
			renewals = append(renewals, renewal)
		}
	}
	return renewals, failures
}

func (n Node) table(rec *record.Record) []pki.Leaf {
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
	var guess record.Record
	if !n.ExternalEtcd {
		guess.Etcd = []record.Node{n.Node}
	}
	for _, leaf := range pki.ControlPlaneLeaves(guess, n.Node) {
		if len(leaf.Serves) > 0 {
			if leaf.Serves = n.LocalNames(); n.read(leaf).Cert != nil {
				leaf.Serves = pki.Names(n.read(leaf).Cert)
			}
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}

func (n Node) stem(leaf pki.Leaf) string {
	return path.Join(n.Root, paths.Keys, string(leaf.Holder), leaf.Name)
}

// read leaves nil what is missing or damaged.
func (n Node) read(leaf pki.Leaf) (pair pki.Pair) {
	cert, _ := os.ReadFile(n.stem(leaf) + ".crt")
	key, _ := os.ReadFile(n.stem(leaf) + ".key")
	pair.Cert, _ = pki.ParseCert(cert)
	pair.Key, _ = pki.ParseKey(key)
	return pair
}

// renew keeps the key where it can. Then one rename is the whole change, and no program reads half of it.
func (n Node) renew(leaf pki.Leaf, ca pki.Pair, issuer pki.Issuer) (Renewal, error) {
	have, renewal := n.read(leaf), Renewal{Leaf: leaf, Reason: "it was missing or damaged"}
	if have.Cert != nil && have.Key != nil {
		renewal.Reason, renewal.Left = issuer.Stale(have, leaf, ca), have.Cert.NotAfter.Sub(issuer.Now)
	}
	if renewal.Reason == "" {
		return renewal, nil
	}
	pair, err := issuer.Reissue(leaf, ca, have.Key)
	if err != nil {
		return renewal, err
	}
	cert, key, err := pair.Encode()
	if err == nil && pair.Key != have.Key {
		err = durable.WriteFile(n.stem(leaf)+".key", key, 0o600)
	}
	if err != nil {
		return renewal, err
	}
	return renewal, durable.WriteFile(n.stem(leaf)+".crt", cert, 0o644)
}
