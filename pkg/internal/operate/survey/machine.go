package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
)

// Machine is one that the output or the cluster has. One goroutine at a time may use it.
type Machine struct {
	Name string
	Role change.Role
	Pool string
	// Unnamed is true of one that booted its pool's config.
	Unnamed bool
	// Config is nil if the machine has left the output.
	Config *Config
	// Node is nil if the API has none, or does not answer.
	Node *corev1.Node
	// Leaving is a member of etcd that goes: the machine's own if it has left the output, and else an earlier one of
	// its name or address.
	Leaving *Member
	// Joining is true of one that the output has as a member of etcd, and that has no vote in the running one.
	Joining bool

	// Target is where it last answered, or where it was tried first.
	Target remote.Target
	// Report is nil if it did not answer. Err then says why.
	Report *Report
	Err    error
	// Drift is as of the last Inspect.
	Drift Drift

	// hosts are where it may be. The first is the config's word, if the config names the machine. The others
	// count only if the host there is this very machine, so that no stranger is ever taken for a new one.
	hosts []string
}

// Named is true of a machine that the output has under its own name.
func (m *Machine) Named() bool { return m.Config != nil && !m.Unnamed }

// Installed is true of a machine of the output that has answered, and has some config.
func (m *Machine) Installed() bool { return m.Config != nil && m.Report != nil && !m.Report.Bare() }

// IsMember is true if the output has it as a member of etcd.
func (m *Machine) IsMember() bool { return m.Config != nil && m.Config.Identity.Etcd }

// HasNode is false of a dedicated etcd node, whose kubelet never registers.
func (m *Machine) HasNode() bool { return m.Role != change.Etcd }

// HasLeftOver is true of the certificate that a control-plane node's kubelet got while it rotated its own.
// It has gone back to the guard's since. The machine has to have answered.
func (m *Machine) HasLeftOver(name string) bool {
	if name != paths.KubeletClientCert || m.Role != change.ControlPlane {
		return false
	}
	var kubelet struct{ RotateCertificates bool }
	err := yaml.Unmarshal(m.Report.Files.Read(paths.KubeletConfig), &kubelet)
	return err == nil && !kubelet.RotateCertificates
}

func (m *Machine) addHost(host string) {
	if host != "" && !slices.Contains(m.hosts, host) {
		m.hosts = append(m.hosts, host)
	}
}

// Look returns a fresh report, without the files that only Inspect needs. It leaves the machine as it is.
func (s Surveyor) Look(ctx context.Context, m *Machine) (*Report, error) {
	_, report, err := s.find(ctx, m, m.query())
	return report, err
}

// Inspect looks at a machine again, and compares it with its config. It returns the machine's Err.
func (s Surveyor) Inspect(ctx context.Context, m *Machine) error {
	query := m.query()
	if m.Config != nil {
		query = m.Config.withKeys(query)
	}
	m.Target, m.Report, m.Err = s.find(ctx, m, query)
	m.Drift = Drift{}
	if m.Report != nil && m.Config != nil {
		m.Drift = m.Config.Compare(m.Report)
	}
	return m.Err
}

func (m *Machine) query() Query {
	q := baseQuery()
	if m.Config != nil {
		q = m.Config.query()
	}
	if m.Role != change.Worker {
		q.Read = append(q.Read, change.EtcdManifest)
	}
	return q
}

// find tries each host at which the machine may be. Its error is that of the first.
func (s Surveyor) find(ctx context.Context, m *Machine, query Query) (remote.Target, *Report, error) {
	var first error
	for i, host := range m.hosts {
		target := remote.Target{Host: host, User: m.Target.User}
		report, err := s.Prober.Probe(ctx, target, query)
		trusted := i == 0 && m.Named()
		if err == nil && !trusted && !s.isMachine(m, report) {
			err = fmt.Errorf("the host at %s is not %s of this cluster", host, m.Name)
		}
		if err == nil {
			return target, report, nil
		}
		first = cmp.Or(first, err)
	}
	return m.Target, nil, cmp.Or(first, errors.New("neither the config nor the cluster has an address for it"))
}

// isMachine reports whether a host has this cluster's CA, and is this very machine. All that have booted one pool's
// config have the pool's name, and may pass an address on, so only their kubelets' certificates tell them apart.
func (s Surveyor) isMachine(m *Machine, report *Report) bool {
	name := report.Identity().Name
	node := report.nodeName()
	isOfPool := !m.Named() && name == m.Pool && (node == m.Name || node == "" && m.Unnamed)
	hasName := isOfPool || name == m.Name
	return name != "" && hasName && report.trust().SameCluster(s.Assets.Trust())
}

// ours returns the machines that have answered, but for the hosts of another cluster. What those say of a bootstrap
// or of etcd is not about this one.
func (s Surveyor) ours(machines []*Machine) []*Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m *Machine) bool {
		if m.Report == nil {
			return true
		}
		_, hasCA := m.Report.Files[paths.ClusterCA]
		return hasCA && !m.Report.trust().SameCluster(s.Assets.Trust())
	})
}

// Refusal says why a host cannot take its config as it stands, or returns "". An install checks the same and more,
// but only once other machines have been changed.
func (m *Machine) Refusal() string {
	const wipe = "take it out of that cluster, and wipe it"
	r := m.Report
	identity := r.Identity()
	_, hasCA := r.Files[paths.ClusterCA]
	trace := slices.IndexFunc(paths.ClusterTraces, r.Has)
	traits := change.TraitsOf(m.installedFile)
	traits.Arch = r.Arch
	traits.OS = cmp.Or(traits.OS, machine.HostOS(r.Files.Read(machine.OSRelease)))
	switch mismatches := traits.Mismatches(m.Config.Traits); {
	case !hasCA && trace >= 0 && identity.Name == "":
		return "it belongs to another cluster, since it has " + paths.ClusterTraces[trace] + "; " + wipe
	case hasCA && !r.trust().SameCluster(pki.TrustOf(m.Config.Model.File(paths.ClusterCA), m.Config.Identity.Roots)):
		return "it belongs to a cluster with another CA; render with that cluster's secrets, or " + wipe
	case identity.Name != "" && identity.Name != m.Config.Identity.Name:
		return fmt.Sprintf("the host at %s is %s of this cluster; to rename a machine, take it out of the config, "+
			"deploy, and wipe it", m.Target.Host, diag.Printable(identity.Name))
	case len(mismatches) > 0:
		return strings.Join(mismatches, ", and ") + "; make the machine anew, or take the edit back"
	}
	return ""
}

// installedFile returns a file that the machine has from its present config. It is empty if it was not read.
func (m *Machine) installedFile(name string) []byte {
	if !slices.Contains(lines(m.Report.Files.Read(paths.Inventory)), name) {
		return nil
	}
	return append([]byte{}, m.Report.Files.Read(name)...)
}
