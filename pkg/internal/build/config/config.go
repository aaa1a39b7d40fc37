// Package config reads cluster.yaml. It refuses unknown keys, keeps text as it was written, applies
// the defaults, and reports every error at its line. It reads only the files that the config names.
package config

import (
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	apiVersion = "renderer/v1"
	kind       = "ClusterConfig"
)

// Config is one cluster. A nil list, map or pointer is a key that was left out. Extends is always nil: the bases
// are merged in before anything is decoded.
type Config struct {
	APIVersion      string       `json:"apiVersion" need:"" doc:"The version of this file's format, always renderer/v1"`
	Kind            string       `json:"kind" need:"" doc:"Always ClusterConfig"`
	Extends         []string     `json:"extends,omitzero" doc:"Paths of base configs. They are merged in order, and this file goes on top. A required key may come from any of them"`
	Name            string       `json:"name" need:"" doc:"The cluster's name, a DNS label"`
	Kubernetes      Version      `json:"kubernetes" need:"" doc:"The Kubernetes version, such as 1.34.3. A minor alone, such as 1.34, gets the patch release that render version lists"`
	Profile         Profile      `json:"profile,omitzero" doc:"A set of defaults. With cis they follow the CIS Kubernetes Benchmark, and a key that you write still wins. Default: none"`
	API             API          `json:"api,omitzero" doc:"How clients reach the cluster"`
	SSHKeys         []SSHKey     `json:"sshKeys,omitzero" doc:"SSH public keys that may log in to every machine as the OS's default user, core or ubuntu"`
	Platform        Platform     `json:"platform" doc:"Where the machines run. Write a platform's name, such as metal, or that name as a key with its settings below it. Default: metal"`
	Network         Network      `json:"network,omitzero" doc:"The pod and service network"`
	ControlPlane    ControlPlane `json:"controlPlane" need:"" doc:"The control-plane nodes, and what runs on them"`
	Etcd            Etcd         `json:"etcd,omitzero" doc:"Where etcd runs, and its settings. Default: on the control-plane nodes"`
	Metrics         Metrics      `json:"metrics,omitzero" doc:"Which metrics the cluster serves"`
	MachineDefaults Machine      `json:"machineDefaults,omitzero" doc:"Settings for every machine. Those of controlPlane, etcd, a pool or a node override them"`
	Pools           []Pool       `json:"pools,omitzero" doc:"Groups of worker nodes that share their settings"`
	Overlays        []string     `json:"overlays,omitzero" doc:"Directories, each with a kustomize Component that patches the built-in objects in manifests/"`
	Addons          []Addon      `json:"addons,omitzero" doc:"Your own Kubernetes objects, which are applied after the built-in ones. Each item is a path, or a mapping with the keys below"`
	PKI             PKI          `json:"pki,omitzero" doc:"Keys and certificates"`
	Images          Images       `json:"images,omitzero" doc:"Where container images come from"`
	Downloads       Downloads    `json:"downloads,omitzero" doc:"Where the kubelet, the CNI plugins and the renderer's image come from"`
	Proxy           Proxy        `json:"proxy,omitzero" doc:"The HTTP proxy through which machines reach the internet"`
	TrustedCAs      []*Text      `json:"trustedCAs,omitzero" doc:"More CAs for every machine to trust, in PEM"`
	Delivery        Delivery     `json:"delivery,omitzero" doc:"Where a booting machine fetches its full config, if it is given only a small pointer to it"`
	Allow           []Waiver     `json:"allow,omitzero" doc:"Checks to skip. The error from such a check says which item to add"`

	// Source collects the errors and warnings that later stages find in this config.
	Source diag.Report `json:"-"`
	texts  []*Text
	// unopened are the encrypted files that were passed over.
	unopened []string
}

// Load reads the config in text; name is what messages call the file. The error for bad
// input is a diag.Diagnostics. On success, warnings are left in the config's Source.
func Load(name string, text []byte, files Files) (*Config, error) {
	root, report := parse(name, text)
	if root == nil {
		return nil, report.Diagnostics()
	}
	report, err := withBases(report, text, files)
	if err != nil {
		return nil, err
	}
	c := &Config{Source: report}
	d := newDecoder()
	if !d.decodeConfig(c) {
		return nil, report.Diagnostics()
	}
	if err := files.readAll(c.texts); err != nil {
		return nil, err
	}
	if err := c.decryptTexts(files); err != nil {
		return nil, err
	}
	if c.withinLimits() {
		nameCarried(c.texts)
		c.setDefaults()
		c.adaptUnits()
		c.check(report)
	}
	if report.HasErrors() {
		return nil, report.Diagnostics()
	}
	d.WarnOfPasted()
	return c, nil
}

// Canonical returns a config that loads to the same cluster, with every default
// and the full version spelt out, and without the comments and layout of the original.
func (c Config) Canonical() ([]byte, error) {
	if c.Pools != nil {
		c.Pools = c.SortedPools()
	}
	text, err := yamldoc.Marshal(c)
	if err != nil {
		return nil, fmt.Errorf("writing the config in canonical form: %w", err)
	}
	return text, nil
}

func (c *Config) setDefaults() {
	setDefault(&c.ControlPlane.Hosting, record.SelfHosted)
	setDefault(&c.ControlPlane.Bootstrap, RenderStart)
	setDefault(&c.Images.Bootkube, "quay.io/coreos/bootkube:v0.14.0")
	setDefault(&c.Images.Renderer, DefaultRendererImage())
	c.Network.setDefaults()
	c.PKI.setDefaults()
	c.Etcd.setDefaults(c.Source.At("etcd"))
	c.API.setDefaults(c)
	c.setPoolDefaults()
	c.setProfileDefaults()
}

func setDefault[T comparable](field *T, value T) {
	var absent T
	if *field == absent {
		*field = value
	}
}

func (c *Config) check(r diag.Report) {
	r.At("apiVersion").Add(exactly(&c.APIVersion, apiVersion))
	r.At("kind").Add(exactly(&c.Kind, kind))
	r.At("name").Add(dnsname.CheckLabel(c.Name))
	c.Kubernetes.check(r.At("kubernetes"))
	c.API.check(r.At("api"), c)
	c.Network.check(r.At("network"), c)
	c.ControlPlane.check(r.At("controlPlane"))
	c.checkSecurity()
	c.checkEtcd(r)
	c.MachineDefaults.check(r.At("machineDefaults"))
	c.checkPools()
	c.checkPlatform()
	c.checkNames()
	c.checkAddresses()
	c.checkLayered()
	c.checkCapacity()
	c.checkOptions()
	c.checkSystems()
	c.Images.check(r.At("images"))
	c.Proxy.check(r.At("proxy"))
	c.Delivery.check(r.At("delivery"), c)
	for i, ca := range c.TrustedCAs {
		checkTrusted(r.At("trustedCAs").Index(i), ca)
	}
	c.PKI.check(r.At("pki"))
	if c.PKI.AdminGeneration > 0 && c.ControlPlane.Bootstrap == Bootkube {
		r.At("pki", "adminGeneration").Errorf("bootkube needs the admin of generation 0, who needs no binding; " +
			"once the cluster is up, set controlPlane.bootstrap to render")
	}
	c.Downloads.check(r.At("downloads"), c)
	checkPaths(r.At("overlays"), c.Overlays)
	checkAddons(r.At("addons"), c.Addons)
}

// exactly requires one value, in any letter case, and stores it in its usual spelling.
func exactly(got *string, want string) error {
	switch {
	case strings.EqualFold(*got, want):
		*got = want
		return nil
	case *got == "":
		return fmt.Errorf("required; write %s", want)
	}
	return fmt.Errorf("got %q, but this renderer reads %s", *got, want)
}

func checkPaths(r diag.Report, paths []string) {
	for i, path := range paths {
		if path == "" {
			r.Index(i).Errorf("the path is empty")
		}
	}
	checkUnique(r, paths, func(path string) string { return path })
}

// checkUnique reports each item of a list whose key an earlier one has.
func checkUnique[T any](r diag.Report, items []T, key func(T) string) {
	first := map[string]int{}
	for i, item := range items {
		k := key(item)
		at, seen := first[k]
		repeated := seen && k != ""
		if repeated && !r.Full() {
			r.Index(i).Errorf("%s is already listed on %s", k, r.Index(at).Position().LineFrom(r.Index(i).Position()))
			continue
		}
		first[k] = i
	}
}

// checkNameList checks each name of a list, and that none is listed twice.
func checkNameList(r diag.Report, names []string, check func(string) error) {
	for i, name := range names {
		r.Index(i).Add(check(name))
	}
	checkUnique(r, names, func(name string) string { return name })
}
