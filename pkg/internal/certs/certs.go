// Package certs lists certificates and their expiry.
package certs

import (
	"cmp"
	"encoding/base64"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/machine"
	"github.com/renderer/renderer/pkg/internal/pki"
)

// Cert is one certificate. Its JSON form is what `render certs` prints.
type Cert struct {
	Name     string    `json:"name"`
	Subject  string    `json:"subject"`
	Issuer   string    `json:"issuer"`
	Names    []string  `json:"names"`
	CA       bool      `json:"ca"`
	NotAfter time.Time `json:"notAfter"`
}

// listing has each certificate once, under the first name that it was found by.
type listing struct {
	certs []Cert
	seen  map[string]bool
}

func (l *listing) add(name string, text []byte) {
	for _, cert := range pki.CertsIn(text) {
		if !l.seen[string(cert.Raw)] {
			l.seen[string(cert.Raw)] = true
			l.certs = append(l.certs, Cert{name, cert.Subject.String(), cert.Issuer.String(), append([]string{}, pki.Names(cert)...), cert.IsCA, cert.NotAfter.UTC()})
		}
	}
}

func (l *listing) soonestFirst() []Cert {
	slices.SortStableFunc(l.certs, func(a, b Cert) int { return cmp.Or(a.NotAfter.Compare(b.NotAfter), strings.Compare(a.Name, b.Name)) })
	return l.certs
}

// InTree lists those of a real tree.
func InTree(files asset.Set) ([]Cert, error) {
	record, err := cluster.RecordIn(files[asset.Record].Data)
	if err != nil {
		return nil, err
	}
	l := &listing{seen: map[string]bool{}}
	for _, name := range files.Paths() {
		if path.Dir(name) == path.Join(asset.TLS, string(pki.APIServer)) && strings.HasSuffix(name, "ca.crt") {
			l.add(path.Base(name), files[name].Data)
		}
	}
	const admin = asset.Auth + "/kubeconfig"
	_, encoded, _ := strings.Cut(string(files[admin].Data), "client-certificate-data: ")
	encoded, _, _ = strings.Cut(encoded, "\n")
	cert, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	l.add(admin, cert)
	l.add(asset.ServerCert, files[asset.ServerCert].Data)
	for _, node := range slices.Concat(record.Masters, record.Etcd) {
		model, err := machine.In(files, node.Name)
		if err != nil {
			return nil, err
		}
		for _, f := range model.Files {
			if path.Ext(f.Path) == ".crt" && strings.HasPrefix(f.Path, host.Keys+"/") {
				l.add(node.Name+"/"+path.Base(f.Path), f.Data)
			}
		}
	}
	return l.soonestFirst(), nil
}

// OnThisNode lists those that the node's programs use.
func OnThisNode() ([]Cert, error) {
	if _, err := host.ThisNode(); err != nil {
		return nil, err
	}
	l := &listing{seen: map[string]bool{}}
	for _, pattern := range []string{host.Secrets + "/roots/current/*.crt", host.Keys + "/*/*.crt", "/var/lib/kubelet/pki/*-current.pem"} {
		names, _ := filepath.Glob(pattern) // the pattern is well formed
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			l.add(name, text)
		}
	}
	return l.soonestFirst(), nil
}
