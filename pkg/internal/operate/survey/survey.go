// Package survey finds out what a running cluster and its machines are like, and how they differ from an output.
// `render status` prints that, and `render deploy` acts on it.
//
// It changes nothing and keeps nothing. It goes on without the API, and without any machine that does not answer.
// Machines that Cluster API runs are not among its machines.
package survey

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
)

// atOnce is how many machines are asked at the same time.
const atOnce = 32

// Surveyor looks at the cluster of one output.
type Surveyor struct {
	Assets *apply.Assets
	Prober Prober
	// Dial returns a client for the API server at a URL.
	Dial func(ctx context.Context, server string) (*kube.Client, error)
	// Server, if set, is where the API is reached in place of the output's endpoint.
	Server string
	// User, if set, is who logs in, in place of each OS's usual user.
	User *string
}

// Cluster is what was found.
type Cluster struct {
	// API is nil if no API server answers. EndpointErr says why the endpoint does not, even if a node does.
	API         *kube.Client
	EndpointErr error
	// Record is the cluster's own. It is nil if the API does not answer, or has none yet.
	Record *record.Record
	// RecordData is all the data of the record's ConfigMap.
	RecordData map[string]string
	// Revision is that of the objects which were applied last.
	Revision     string
	PoolsPending bool
	// AddonsPending is true if the bootstrap has left some add-ons to an apply.
	AddonsPending bool
	// Bootstrapped is true if the API or any control-plane node says that the bootstrap has finished.
	Bootstrapped bool
	// Nodes has every Node, also those that are not among Machines.
	Nodes []corev1.Node
	// Machines has etcd's own nodes first, then the control plane's, and then the workers.
	Machines []*Machine
	// Members are those of etcd, if a healthy one has answered.
	Members []Member
}

// List asks only the API which machines there are. None of them has a report.
func (s Surveyor) List(ctx context.Context) (*Cluster, error) {
	list, err := s.list(ctx)
	return list.cluster, err
}

func (s Surveyor) list(ctx context.Context) (machineList, error) {
	c := &Cluster{}
	c.API, c.EndpointErr = s.Connect(ctx)
	if c.API != nil {
		if err := c.readAPI(ctx); err != nil {
			c.API = nil
			c.EndpointErr = err
		}
	}
	list := machineList{Surveyor: s, cluster: c, byName: map[string]*Machine{}, poolConfigs: map[string]*Config{}}
	return list, list.fill()
}

// Survey looks at everything once. Its error is about the output, or the end of ctx.
func (s Surveyor) Survey(ctx context.Context) (*Cluster, error) {
	list, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	c := list.cluster
	s.inspectAll(ctx, c.Machines)
	for _, m := range c.Machines {
		list.reclassify(m)
	}
	ours := s.ours(c.Machines)
	c.noteBootstrap(ours)
	c.Members = membersSeenBy(ours)
	if c.Bootstrapped {
		s.inspectAll(ctx, list.matchMembers())
	}
	slices.SortStableFunc(c.Machines, func(a, b *Machine) int { return rank(a) - rank(b) })
	return c, context.Cause(ctx)
}

// ControlPlane returns the logins on the output's control-plane nodes.
func (s Surveyor) ControlPlane() ([]remote.Target, error) {
	list := machineList{Surveyor: s}
	var targets []remote.Target
	for _, node := range s.Assets.Record.ControlPlaneNodes {
		config, err := list.config(node.Name)
		if err != nil {
			return nil, err
		}
		user := list.user(&Machine{Config: config})
		targets = append(targets, remote.Target{Host: node.Addresses[0].String(), User: user})
	}
	return targets, nil
}

func rank(m *Machine) int {
	return slices.Index([]change.Role{change.Etcd, change.ControlPlane, change.Worker}, m.Role)
}

func (s Surveyor) inspectAll(ctx context.Context, machines []*Machine) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, m := range machines {
		group.Go(func() error { return s.Inspect(ctx, m) })
	}
	_ = group.Wait() // each machine has its own error
}

func (c *Cluster) readAPI(ctx context.Context) error {
	data, err := c.API.RecordData(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	c.RecordData = data
	if running, err := record.Parse(data); err == nil {
		c.Record = &running
	}
	c.Bootstrapped = data[record.BootstrappedKey] != ""
	c.AddonsPending = data[record.AddonsPendingKey] != ""
	c.Revision = data[record.RevisionKey]
	c.PoolsPending = data[record.PoolsPendingKey] == "true"
	c.Nodes, err = kube.List[corev1.Node](ctx, c.API, kube.Nodes)
	return err
}

// noteBootstrap asks the nodes, if the API does not answer.
func (c *Cluster) noteBootstrap(answering []*Machine) {
	if c.API != nil {
		return
	}
	for _, m := range answering {
		if m.Report.Has(paths.Bootstrapped) || m.Report.Has(paths.LastRecord) {
			c.Bootstrapped = true
		}
	}
}

// Machine returns the one of that name, or nil.
func (c *Cluster) Machine(name string) *Machine {
	if i := slices.IndexFunc(c.Machines, func(m *Machine) bool { return m.Name == name }); i >= 0 {
		return c.Machines[i]
	}
	return nil
}
