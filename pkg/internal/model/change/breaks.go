// Package change says what going from one rendered state to another does to a running cluster.
package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Permit names a dangerous thing that the user allows for one run, with --allow.
type Permit string

// The permits for a change to the config.
const (
	Rename        Permit = "cluster-name"
	ServiceRange  Permit = "service-range"
	ClusterDomain Permit = "cluster-domain"
	SkipMinor     Permit = "skip-minor"
	Downgrade     Permit = "downgrade"
	EtcdMembers   Permit = "etcd-members"
	EtcdDisk      Permit = "etcd-disk"
	PodRange      Permit = "pod-range"
	Hosting       Permit = "hosting"
)

// Skew permits an upgrade out of order.
const Skew Permit = "version-skew"

// Everything stands for all permits.
const Everything Permit = "all"

// Permits are those that a run was given.
type Permits []Permit

// ChangePermits lists those for a change to the config.
var ChangePermits = Permits{Rename, ServiceRange, ClusterDomain, SkipMinor, Downgrade, EtcdMembers, EtcdDisk, PodRange, Hosting}

// Has reports whether one is among them.
func (p Permits) Has(permit Permit) bool {
	return slices.Contains(p, permit) || slices.Contains(p, Everything)
}

// Break is a change that a running cluster would not survive.
type Break struct {
	Permit
	// Key is its place in the config.
	Key     []string
	Message string
	// Fixable is true of one that can be carried out by hand, node by node. A render only warns of it.
	Fixable bool
}

// Breaks returns what is wrong with going from one record to another.
func Breaks(before, after record.Record) []Break {
	var breaks []Break
	note := func(broken bool, permit Permit, key, format string, args ...any) {
		if broken {
			breaks = append(breaks, Break{permit, strings.Split(key, "."), fmt.Sprintf(format, args...), permit == PodRange || permit == Hosting})
		}
	}
	step := record.Minor(after.Kubernetes) - record.Minor(before.Kubernetes)
	note(before.Name != after.Name, Rename, "name", "the cluster is called %s, and its machines and cloud resources know it by that name", before.Name)
	note(!slices.Equal(before.ServiceCIDR, after.ServiceCIDR), ServiceRange, "network.serviceCIDR",
		"the cluster has the service range %v, in which every Service has its address", before.ServiceCIDR)
	note(before.ClusterDomain != after.ClusterDomain, ClusterDomain, "network.clusterDomain",
		"the cluster has the domain %s, which is in every pod's resolver and every service account's token", before.ClusterDomain)
	note(step > 1, SkipMinor, "kubernetes", "the cluster is at %s, and moves one minor at a time; go to 1.%d first", before.Kubernetes, record.Minor(before.Kubernetes)+1)
	note(step < 0, Downgrade, "kubernetes", "the cluster is at %s, and an older minor cannot read all that it has stored; restore a backup instead", before.Kubernetes)
	note(!slices.Equal(before.PodCIDR, after.PodCIDR), PodRange, "network.podCIDR", "the cluster has the pod range %v, and each Node keeps its share of that until it is deleted", before.PodCIDR)
	note(before.Hosting != after.Hosting, Hosting, "controlPlane.hosting", "the cluster's control plane is %s, and each control-plane node has to be installed anew before that changes", before.Hosting)

	key := "etcd"
	if len(after.Etcd) > 0 && after.Etcd[0].Name == after.ControlPlaneNodes[0].Name {
		key = "controlPlane.nodes"
	}
	problem := memberProblem(before.Etcd, after.Etcd)
	note(problem != "", EtcdMembers, key, "%s; see \"Adding and replacing\" in the manual's page on etcd", problem)
	moved := slices.IndexFunc(after.Etcd, func(n record.Node) bool {
		stays := slices.ContainsFunc(before.Etcd, func(o record.Node) bool { return o.Name == n.Name && (o.Join || !n.Join) })
		return stays && before.EtcdDisks[n.Name] != after.EtcdDisks[n.Name]
	})
	if moved >= 0 {
		note(true, EtcdDisk, "etcd.disk", "nothing moves the data of %s to another disk, so it would start empty; replace one member at a time, each with its own etcdDisk", after.Etcd[moved].Name)
	}
	return breaks
}

// memberProblem lets one member join, alone or in place of another.
func memberProblem(before, after []record.Node) string {
	without := func(nodes, others []record.Node) []record.Node {
		return slices.DeleteFunc(slices.Clone(nodes), func(n record.Node) bool {
			return slices.ContainsFunc(others, func(o record.Node) bool { return o.Name == n.Name && o.Addresses[0] == n.Addresses[0] })
		})
	}
	switch added, removed := without(after, before), without(before, after); {
	case len(added)+len(removed) == 0:
		return ""
	case len(added) > 1 || len(removed) > 1 || len(added) == len(after) || len(removed) == len(before):
		return "etcd changes one member at a time, and some member has to stay"
	case len(added) == 0:
		return "etcd still counts " + removed[0].Name + " as a member, unless you have run `render etcd remove`"
	case !added[0].Join:
		return added[0].Name + " would start an etcd of its own; give it `join: true`"
	}
	return ""
}
