package survey

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// clusterAPIAnnotation is on each Node that is one of Cluster API's Machines.
const clusterAPIAnnotation = "cluster.x-k8s.io/machine"

// machineList works out which machines there are: those that the output names, and those that only the cluster
// knows, be it by their Node, its record or its etcd.
type machineList struct {
	Surveyor
	cluster     *Cluster
	byName      map[string]*Machine
	poolConfigs map[string]*Config
}

// namedMachine is one that a record names.
type namedMachine struct {
	record.Node
	role change.Role
	pool string
}

func namedIn(rec record.Record) []namedMachine {
	var all []namedMachine
	for _, node := range rec.ControlPlaneNodes {
		all = append(all, namedMachine{Node: node, role: change.ControlPlane})
	}
	for _, node := range rec.Etcd {
		if !slices.ContainsFunc(all, func(other namedMachine) bool { return other.Name == node.Name }) {
			all = append(all, namedMachine{Node: node, role: change.Etcd})
		}
	}
	for _, pool := range rec.Pools {
		for _, node := range pool.Nodes {
			all = append(all, namedMachine{Node: node, role: change.Worker, pool: pool.Name})
		}
	}
	return all
}

func (n namedMachine) host() string {
	if len(n.Addresses) == 0 {
		return n.Name
	}
	return n.Addresses[0].String()
}

func (l machineList) fill() error {
	wanted := namedIn(l.Assets.Record)
	configs, err := parallel.Map(wanted, func(n namedMachine) (*Config, error) { return l.config(n.Name) })
	if err != nil {
		return err
	}
	for i, n := range wanted {
		l.add(&Machine{Name: n.Name, Role: n.role, Pool: n.pool, Config: configs[i]}, n.host())
	}
	if l.cluster.Record != nil {
		l.addRecorded(*l.cluster.Record)
	}
	for i := range l.cluster.Nodes {
		if err := l.addNode(&l.cluster.Nodes[i]); err != nil {
			return err
		}
	}
	// A worker that has no Node is out of the cluster already, or was never in it.
	l.cluster.Machines = slices.DeleteFunc(l.cluster.Machines, func(m *Machine) bool {
		return m.Config == nil && m.Node == nil && m.Role == change.Worker
	})
	return nil
}

func (l machineList) config(name string) (*Config, error) {
	config, err := ParseConfig(l.Assets.Files, name)
	if err != nil {
		return nil, diag.Position{File: l.Assets.Dir}.Errorf("%v; render again", err)
	}
	return config, nil
}

func (l machineList) add(m *Machine, host string) {
	m.addHost(host)
	m.Target.Host = host
	m.Target.User = l.user(m)
	l.byName[m.Name] = m
	l.cluster.Machines = append(l.cluster.Machines, m)
}

// user goes by the Node of a machine that has left the output, and else by the first control-plane node.
func (l machineList) user(m *Machine) string {
	switch {
	case l.User != nil:
		return *l.User
	case m.Config != nil:
		return m.Config.OS().User
	case m.Node == nil:
		return l.cluster.Machines[0].Target.User
	case strings.HasPrefix(m.Node.Status.NodeInfo.OSImage, "Ubuntu"):
		return machine.System(machine.Ubuntu).User
	}
	return machine.System(machine.Flatcar).User
}

// addRecorded adds the machines that the last apply knew, and the addresses that they had then.
func (l machineList) addRecorded(running record.Record) {
	for _, n := range namedIn(running) {
		if m := l.byName[n.Name]; m != nil {
			m.addHost(n.host())
			continue
		}
		l.add(&Machine{Name: n.Name, Role: n.role, Pool: n.pool}, n.host())
	}
}

func (l machineList) addNode(node *corev1.Node) error {
	if m := l.byName[node.Name]; m != nil {
		m.Node = node
		m.Target.User = l.user(m)
		m.addHost(addressOf(node))
		return nil
	}
	pool, inPool := node.Labels[record.PoolLabel]
	_, isControlPlane := node.Labels[record.ControlPlaneLabel]
	isManaged := node.Annotations[clusterAPIAnnotation] != "" || l.isManaged(pool)
	if isManaged || !inPool && !isControlPlane {
		return nil
	}
	m := &Machine{Name: node.Name, Role: change.Worker, Pool: pool, Node: node}
	if isControlPlane {
		m.Role = change.ControlPlane
	}
	poolStays := slices.ContainsFunc(l.Assets.Record.Pools, func(p record.Pool) bool { return p.Name == pool })
	m.Unnamed = !isControlPlane && !memoryOf(node).Named
	if m.Unnamed && poolStays {
		if l.poolConfigs[pool] == nil {
			config, err := l.config(pool)
			if err != nil {
				return err
			}
			l.poolConfigs[pool] = config
		}
		m.Config = l.poolConfigs[pool]
	}
	l.add(m, cmp.Or(addressOf(node), node.Name))
	return nil
}

func (l machineList) isManaged(pool string) bool {
	for _, o := range l.Assets.Objects[asset.Pools] {
		if change.IsMachineDeployment(o.ID()) && o.Unstructured().GetLabels()[record.PoolLabel] == pool {
			return true
		}
	}
	return false
}

// reclassify notices a machine that was taken for unnamed, and says itself that it has a name.
// It has left the output, and an apply has made the cluster forget it.
func (l machineList) reclassify(m *Machine) {
	if m.Unnamed && m.Report != nil && m.Report.Identity().Name != m.Pool {
		m.Unnamed = false
		m.Config = nil
		m.Drift = Drift{}
	}
}

// addressOf returns "" if a Node has no address. A kubelet may report any text, so it is parsed.
func addressOf(node *corev1.Node) string {
	for _, kind := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP} {
		for _, address := range node.Status.Addresses {
			ip, err := netip.ParseAddr(address.Address)
			if address.Type == kind && err == nil && ip.Zone() == "" {
				return ip.String()
			}
		}
	}
	return ""
}
