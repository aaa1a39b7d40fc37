// Package access issues credentials for one person or job, from a rendered output. It stores nothing and asks no
// cluster, so nothing records what it has issued.
package access

import (
	"fmt"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/certs"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Dirs are those of an output that Issue reads.
var Dirs = []string{asset.Auth, asset.TLS, asset.Manifests}

// Request says whom a kubeconfig is for, and for how long.
type Request struct {
	User     string
	Groups   []string
	Lifetime time.Duration
	Allow    change.Permits
}

// Grant is a kubeconfig that stands alone.
type Grant struct {
	Kubeconfig []byte
	Expires    time.Time
	// CutShort is true if the CA expires before the lifetime that was asked for is over.
	CutShort bool
}

// Issue makes a key and a client certificate. The kubeconfig has the server and the trusted CAs of the admin's.
func Issue(output asset.Set, request Request, now time.Time) (Grant, error) {
	if slices.Contains(request.Groups, pki.SuperuserGroup) && !request.Allow.Has(change.Superuser) {
		return Grant{}, diag.Errorf("the group %s may do anything, and no change to RBAC can take that away; "+
			"bind a group of your own to cluster-admin, or to go on regardless, add --allow %s",
			pki.SuperuserGroup, change.Superuser)
	}
	rec, err := record.InManifest(output[asset.Record].Data)
	if err != nil {
		return Grant{}, err
	}
	ca, err := certs.Signer(output)
	if err != nil {
		return Grant{}, diag.Errorf("this output has no CA to sign with (%v); render it again", err)
	}
	if now.After(ca.Cert.NotAfter) {
		return Grant{}, diag.Errorf("the cluster's CA expired on %s", ca.Cert.NotAfter.Format(time.DateOnly))
	}
	issuer := pki.Issuer{Algorithm: rec.KeyAlgorithm, Lifetime: request.Lifetime, Now: now}
	groups := slices.Compact(slices.Sorted(slices.Values(request.Groups)))
	pair, err := issuer.Issue(pki.Leaf{User: request.User, Groups: groups, Client: true}, ca)
	if err != nil {
		return Grant{}, err
	}
	cert, key, err := pair.Encode()
	if err != nil {
		return Grant{}, err
	}
	kubeconfig, err := kube.WithUser(output[asset.Auth+"/kubeconfig"].Data, request.User, cert, key)
	if err != nil {
		return Grant{}, fmt.Errorf("reading %s/kubeconfig: %w", asset.Auth, err)
	}
	cutShort := ca.Cert.NotAfter.Before(now.Add(request.Lifetime))
	return Grant{Kubeconfig: kubeconfig, Expires: pair.Cert.NotAfter, CutShort: cutShort}, nil
}
