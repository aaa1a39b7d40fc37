package secrets

import (
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// Issued says which certificate a run issued, and why.
type Issued struct{ Name, Reason string }

// fillLeaves puts every leaf in the bundle: the stored one if it still serves, else a new one.
func (b *Bundle) fillLeaves(stored asset.Set, leaves []pki.Leaf, issuer pki.Issuer) ([]Issued, error) {
	results := make([]struct {
		cert, key []byte
		reason    string
	}, len(leaves))
	cas := map[pki.Authority]pki.Pair{}
	for _, name := range pki.Authorities {
		cas[name] = b.roots.keyrings[name.Root()].signingCA()
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, leaf := range leaves {
		group.Go(func() (err error) {
			result := &results[i]
			ca := cas[leaf.CA]
			pair, reason := storedPair(stored, leafPath(leaf))
			if reason == "" {
				reason = issuer.Stale(pair, leaf, ca)
			}
			result.reason = reason
			if reason != "" {
				pair, err = issuer.Issue(leaf, ca)
				if err != nil {
					return err
				}
			}
			result.cert, result.key, err = pair.Under(ca).Encode()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var issued []Issued
	for i, leaf := range leaves {
		name := leafPath(leaf)
		b.put(name+".crt", results[i].cert)
		b.put(name+".key", results[i].key)
		if results[i].reason != "" {
			issued = append(issued, Issued{strings.TrimPrefix(name, leavesDir+"/") + ".crt", results[i].reason})
		}
	}
	return issued, nil
}

func storedPair(stored asset.Set, name string) (pair pki.Pair, unusable string) {
	cert, hasCert := stored[name+".crt"]
	key, hasKey := stored[name+".key"]
	pair, err := pki.ParsePair(cert.Data, key.Data)
	switch {
	case !hasCert:
		return pair, "there was none"
	case !hasKey:
		return pair, "its key was missing"
	case err != nil:
		return pair, "it was damaged"
	}
	return pair, ""
}
