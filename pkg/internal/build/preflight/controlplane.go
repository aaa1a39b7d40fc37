package preflight

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/nodeconfig"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// The bundle of public CAs that the programs' images have.
const imageCAs = "/etc/ssl/certs/ca-certificates.crt"

// controlPlaneGroups puts those nodes together whose programs differ only in their names and keys.
func (p *Preflight) controlPlaneGroups() [][]cluster.Machine {
	return grouped(p.Cluster.Machines[:len(p.Cluster.ControlPlaneNodes)], func(m cluster.Machine) string {
		var mounted []string
		for _, file := range m.Settings.Files {
			if p.isMounted(file.Path) {
				mounted = append(mounted, file.Path, file.Contents.String())
			}
		}
		return fmt.Sprintf("%q", mounted)
	})
}

func (p *Preflight) isMounted(name string) bool {
	for _, pod := range p.Pods {
		for _, volume := range pod.Spec.Volumes {
			if volume.HostPath != nil && paths.IsAtOrBelow(name, volume.HostPath.Path) {
				return true
			}
		}
	}
	return false
}

// controlPlane returns etcd and the control plane as the first of these nodes runs them.
func (p *Preflight) controlPlane(nodes []cluster.Machine) (trial.Trial, []subject, error) {
	t := trial.Trial{Addresses: nodes[0].Addresses}
	model, err := p.model(nodes[0])
	if err != nil {
		return t, nil, err
	}
	etcd, member, err := p.etcd(nodes, model)
	if err != nil {
		return t, nil, err
	}
	t.Addresses = slices.Concat(t.Addresses, member)
	subjects := []subject{etcd}
	for _, name := range staticpod.Plane {
		s := p.pod(name, nodes, model)
		s.Needs = staticpod.APIServer
		switch name {
		case staticpod.APIServer:
			s.Needs = staticpod.Etcd
			p.confineAPIServer(&s)
		case staticpod.ControllerManager:
			awaitControllers(&s)
		}
		subjects = append(subjects, s)
	}
	return t, subjects, nil
}

// model returns a node's files as the trial has them.
func (p *Preflight) model(m cluster.Machine) (*machine.Machine, error) {
	m.Join = false // the trial's etcd has nobody to join
	return nodeconfig.Build(p.Inputs, m, p.keys)
}

// pod returns a program of the control plane with the flags of its own pod, of which a bootstrap pod changes a few.
// The model is that of the first of the nodes.
func (p *Preflight) pod(name string, nodes []cluster.Machine, model *machine.Machine) subject {
	node := nodes[0].Node
	node.Join = false
	pod := staticpod.Static(name, p.Pods[name], node)
	s := subject{Program: programOf(name, pod.Spec, node, model), machines: nodes}
	s.Probes = probesOf(staticpod.Main(name, &pod.Spec))
	if s.Files[imageCAs] == nil {
		s.Files[imageCAs] = p.keys.Trusted(pki.KubernetesCA.Cert()).Data
	}
	isThis := func(program cluster.Program) bool { return program.Name == name }
	p.suspectFlags(&s, p.Cluster.Programs[slices.IndexFunc(p.Cluster.Programs, isThis)])
	return s
}

// suspectFlags adds the flags that the config gives a program, in extraArgs or through a key, and those that an
// overlay does.
func (p *Preflight) suspectFlags(s *subject, program cluster.Program) {
	cfg := p.Cluster.Config
	s.source = program.Source
	for _, arg := range s.Args {
		flag := cmdline.Flag(arg)
		key := cfg.Source.At("controlPlane", "apiServer").At(keyOfFlag(flag)...)
		isFromKey := s.Name == staticpod.APIServer && keyOfFlag(flag) != nil && key.Written()
		item, isExtra := program.SourceOf(cmdline.Flag(staticpod.Literal(arg)))
		switch {
		case isExtra:
			s.suspect(trial.Suspect{Arg: arg}, item)
		case p.suspectOverlay(s, flag):
		case isFromKey:
			s.suspect(trial.Suspect{Arg: arg}, key)
		}
	}
}

// keyOfFlag returns the key below controlPlane.apiServer that a flag of the API server comes from, or nil.
func keyOfFlag(flag cmdline.Flag) []string {
	return map[string][]string{
		"admission-control-config-file": {"podSecurity"},
		"audit-policy-file":             {"audit", "policy"},
		"authentication-config":         {"authentication"},
		"encryption-provider-config":    {"encryption"},
		"oidc-ca-file":                  {"oidc", "ca"},
		"oidc-issuer-url":               {"oidc", "issuerURL"},
		"oidc-username-claim":           {"oidc", "usernameClaim"},
	}[flag.Name()]
}

// awaitControllers is needed since the controller-manager is healthy before it reads most of its flags. It lists its
// controllers among its checks once it has started them all.
func awaitControllers(s *subject) {
	if len(s.Probes) > 0 {
		address, _, _ := strings.Cut(s.Probes[0].URL, "?")
		s.Probes = append(s.Probes, trial.Probe{URL: address + "?verbose", Expect: "-controller ok"})
	}
}

// etcd returns a member as a cluster of its own, and its addresses. For an external etcd it is a plain one.
func (p *Preflight) etcd(nodes []cluster.Machine, model *machine.Machine) (subject, []netip.Addr, error) {
	if p.Cluster.Config.Etcd.External != nil {
		p.unchecked("the external etcd, and the API server's certificate for it")
		return subject{Program: plainEtcd(), source: p.Cluster.Config.Source.At("etcd")}, nil, nil
	}
	if !nodes[0].Etcd {
		isMember := func(m cluster.Machine) bool { return m.Etcd }
		nodes = []cluster.Machine{p.Cluster.Machines[slices.IndexFunc(p.Cluster.Machines, isMember)]}
		var err error
		model, err = p.model(nodes[0])
		if err != nil {
			return subject{}, nil, err
		}
	}
	s := p.pod(staticpod.Etcd, nodes, model)
	alone := "--initial-cluster=" + nodes[0].Name + "=" + nodes[0].URL(record.EtcdPeerPort)
	s.Args = cmdline.Override(s.Args, []cmdline.Flag{cmdline.Flag(alone)})
	timing := []string{"election-timeout", "heartbeat-interval"}
	if slices.ContainsFunc(timing, cmdline.Parse(s.Args).Has) {
		s.StandaloneArgs = withoutFlags(s.Args, timing...) // even alone, a member may wait that long to elect itself
	}
	return s, nodes[0].Addresses, nil
}

func plainEtcd() trial.Program {
	return trial.Program{
		Name:     staticpod.Etcd,
		Args:     []string{"--data-dir=" + paths.EtcdData},
		Files:    map[string][]byte{hostsFile: []byte(hosts)},
		Writable: []string{paths.EtcdData},
		Probes:   []trial.Probe{{URL: fmt.Sprintf("http://127.0.0.1:%d/health", record.EtcdClientPort)}},
	}
}

// confineAPIServer gives the API server the trial's etcd, and a second command line if it would wait for a server.
func (p *Preflight) confineAPIServer(s *subject) {
	cfg := p.Cluster.Config
	scheme := "https"
	if cfg.Etcd.External != nil {
		scheme = "http"
		s.Args = withoutFlags(s.Args, "etcd-cafile", "etcd-certfile", "etcd-keyfile")
		delete(s.Files, path.Join(paths.Keys, string(pki.APIServer), "apiserver-etcd-client.key"))
	}
	if cmdline.Parse(s.Args).Has("etcd-servers-overrides") {
		p.unchecked("--etcd-servers-overrides, which names another etcd")
	}
	s.Args = withoutFlags(s.Args, "etcd-servers", "etcd-servers-overrides")
	s.Args = append(s.Args, fmt.Sprintf("--etcd-servers=%s://127.0.0.1:%d", scheme, record.EtcdClientPort))

	standalone := s.Args
	for _, server := range outsideServers {
		if !server.isUsedBy(s.Program) {
			continue
		}
		p.unchecked("%s: kube-apiserver has read the settings, and then run without them", server.what)
		standalone = append(withoutFlags(standalone, server.flags...), server.instead...)
		s.StandaloneArgs = standalone
	}
}

func withoutFlags(args []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return slices.Contains(names, cmdline.Flag(arg).Name())
	})
}
