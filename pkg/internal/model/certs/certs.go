// Package certs finds the certificates of an output or a node, and their expiry.
package certs

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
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
			l.certs = append(l.certs, Cert{
				Name:     name,
				Subject:  cert.Subject.String(),
				Issuer:   cert.Issuer.String(),
				Names:    append([]string{}, pki.Names(cert)...),
				CA:       cert.IsCA,
				NotAfter: cert.NotAfter.UTC(),
			})
		}
	}
}

func (l *listing) soonestFirst() []Cert {
	slices.SortStableFunc(l.certs, func(a, b Cert) int {
		return cmp.Or(a.NotAfter.Compare(b.NotAfter), strings.Compare(a.Name, b.Name))
	})
	return l.certs
}

// InOutput lists those of a real output.
func InOutput(files asset.Set) ([]Cert, error) {
	rec, err := record.InManifest(files[asset.Record].Data)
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
	var kubeconfig struct {
		Users []struct {
			User struct {
				Cert []byte `json:"client-certificate-data"`
			}
		}
	}
	if err := yaml.Unmarshal(files[admin].Data, &kubeconfig); err != nil {
		return nil, err
	}
	for _, entry := range kubeconfig.Users {
		l.add(admin, entry.User.Cert)
	}
	l.add(asset.ServerCert, files[asset.ServerCert].Data)
	for _, node := range slices.Concat(rec.ControlPlaneNodes, rec.Etcd) {
		model, err := machine.In(files, node.Name)
		if err != nil {
			return nil, err
		}
		for _, f := range model.Files {
			if path.Ext(f.Path) == ".crt" && strings.HasPrefix(f.Path, paths.Keys+"/") {
				l.add(node.Name+"/"+path.Base(f.Path), f.Data)
			}
		}
	}
	return l.soonestFirst(), nil
}

// OnNode lists those that a node's programs use. root is the node's root file system.
func OnNode(root fs.FS) ([]Cert, error) {
	l := &listing{seen: map[string]bool{}}
	patterns := []string{
		paths.Secrets + "/roots/current/*.crt",
		paths.Keys + "/*/*.crt",
		"/var/lib/kubelet/pki/*-current.pem",
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(root, pattern[1:]) // the pattern is well formed
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			l.add("/"+name, text)
		}
	}
	return l.soonestFirst(), nil
}
