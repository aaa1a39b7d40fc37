package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Breakage is a change that a running cluster would not survive.
type Breakage struct {
	Permit Permit `json:"allow"`
	// Key is its place in the config.
	Key     []string `json:"-"`
	Message string   `json:"reason"`
	// Fixable is true of one that can be carried out by hand, step by step. A render only warns of it.
	Fixable bool `json:"-"`
}

type breakages []Breakage

func (b *breakages) add(permit Permit, key, format string, args ...any) {
	*b = append(*b, Breakage{
		Permit:  permit,
		Key:     strings.Split(key, "."),
		Message: fmt.Sprintf(format, args...),
		Fixable: slices.Contains(Permits{PodRange, Hosting, Platform, APIEndpoint, Revoked}, permit),
	})
}

// Breaks returns what is wrong with going from one record to another.
func Breaks(before, after record.Record) []Breakage {
	var b breakages
	b.checkIdentity(before, after)
	b.checkVersion(before, after)
	b.checkEndpoint(before, after)
	b.checkVIPs(before, after)
	b = append(b, Revivals(record.History{}.After(before), after)...)
	b.checkPromotions(before, after)
	b.checkEtcd(before, after)
	b = append(b, EncryptionBreaks(before.Encryption, after.Encryption)...)
	return b
}

func (b *breakages) checkIdentity(before, after record.Record) {
	if before.Name != after.Name {
		b.add(Rename, "name",
			"the cluster is called %s, and its machines and cloud resources know it by that name", before.Name)
	}
	if !slices.Equal(before.ServiceCIDR, after.ServiceCIDR) {
		b.add(ServiceRange, "network.serviceCIDR",
			"the cluster has the service range %v, in which every Service has its address", before.ServiceCIDR)
	}
	if before.ClusterDomain != after.ClusterDomain {
		b.add(ClusterDomain, "network.clusterDomain",
			"the cluster has the domain %s, which is in every pod's resolver and every service account's token",
			before.ClusterDomain)
	}
	if !slices.Equal(before.PodCIDR, after.PodCIDR) {
		b.add(PodRange, "network.podCIDR",
			"the cluster has the pod range %v, and each Node keeps its share of that until it is deleted",
			before.PodCIDR)
	}
	if before.Hosting != after.Hosting {
		b.add(Hosting, "controlPlane.hosting",
			"the cluster's control plane is %s, and each control-plane node has to be installed anew "+
				"before that changes", before.Hosting)
	}
	// To Kubernetes, a libvirt domain is a machine like any other.
	onPremises := []string{"metal", "libvirt"}
	bothOnPremises := slices.Contains(onPremises, before.Platform) && slices.Contains(onPremises, after.Platform)
	if before.Platform != after.Platform && !bothOnPremises {
		b.add(Platform, "platform",
			"the cluster runs on %s, and each Node keeps the cloud provider that it registered with", before.Platform)
	}
}

func (b *breakages) checkVersion(before, after record.Record) {
	minor := record.Minor(before.Kubernetes)
	switch step := record.Minor(after.Kubernetes) - minor; {
	case step > 1:
		b.add(SkipMinor, "kubernetes",
			"the cluster is at %s, and moves one minor at a time; go to 1.%d first", before.Kubernetes, minor+1)
	case step < 0:
		b.add(Downgrade, "kubernetes",
			"the cluster is at %s, and an older minor cannot read all that it has stored; restore a backup instead",
			before.Kubernetes)
	}
}

func (b *breakages) checkEndpoint(before, after record.Record) {
	if !Serves(after, before.Endpoint.Host) && !before.IsVIP(before.Endpoint.Host) {
		b.add(APIEndpoint, "api.endpoint",
			"kubelets dial %s, which the API servers' certificates would no longer have; "+
				"keep it in api.extraSANs until every worker is installed with the new endpoint", before.Endpoint.Host)
	}
}

// DroppedEndpoints returns a breakage for each former endpoint's host that the certificates would lose.
// Only the cluster knows those hosts.
func DroppedEndpoints(former []string, before, after record.Record) []Breakage {
	var b breakages
	for _, host := range former {
		checkedElsewhere := host == before.Endpoint.Host || before.IsVIP(host)
		if !checkedElsewhere && Serves(before, host) && !Serves(after, host) {
			b.add(APIEndpoint, "api.extraSANs",
				"%s was api.endpoint once, and the API servers' certificates would no longer have it; "+
					"a kubelet dials it until its machine is installed with the new endpoint", host)
		}
	}
	return b
}

// Serves reports whether an API server of this record can be dialled under a name or an address.
func Serves(rec record.Record, host string) bool {
	names := rec.APINames()
	for _, node := range rec.ControlPlaneNodes {
		names = append(names, node.LocalNames()...)
	}
	_, domain, _ := strings.Cut(host, ".")
	return slices.Contains(names, host) || slices.Contains(names, "*."+domain)
}

func (b *breakages) checkEtcd(before, after record.Record) {
	if problem := memberProblem(before.Etcd, after.Etcd); problem != "" {
		key := "etcd"
		if len(after.Etcd) > 0 && after.Etcd[0].Name == after.ControlPlaneNodes[0].Name {
			key = "controlPlane.nodes"
		}
		b.add(EtcdMembers, key, "%s; %s", problem, seeMembers)
	}
	for _, member := range after.Etcd {
		keepsData := slices.ContainsFunc(before.Etcd, func(earlier record.Node) bool {
			joinsAnew := member.Join && !earlier.Join
			return earlier.Name == member.Name && !joinsAnew
		})
		if keepsData && before.EtcdDisks[member.Name] != after.EtcdDisks[member.Name] {
			b.add(EtcdDisk, "etcd.disk",
				"nothing moves the data of %s to another disk, so it would start empty; "+
					"replace one member at a time, each with its own etcdDisk", member.Name)
			return
		}
	}
}

// memberProblem lets one member join, alone or in place of another.
func memberProblem(before, after []record.Node) string {
	added := membersNotIn(after, before)
	removed := membersNotIn(before, after)
	noneStays := len(added) == len(after) || len(removed) == len(before)
	switch {
	case len(added)+len(removed) == 0:
		return ""
	case len(added) > 1 || len(removed) > 1 || noneStays:
		return "etcd changes one member at a time, and some member has to stay"
	case len(added) == 0:
		return "etcd still counts " + removed[0].Name + " as a member, unless you have run `render etcd remove`"
	case !added[0].Join:
		return added[0].Name + " would start an etcd of its own; give it `join: true`"
	}
	return ""
}

func membersNotIn(members, others []record.Node) []record.Node {
	return slices.DeleteFunc(slices.Clone(members), func(member record.Node) bool {
		return slices.ContainsFunc(others, func(other record.Node) bool {
			return other.Name == member.Name && other.Addresses[0] == member.Addresses[0]
		})
	})
}
