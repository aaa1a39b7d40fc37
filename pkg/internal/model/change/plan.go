package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Plan is all that going from one state to another does, and the order in which to do it. Its JSON form is what
// `render diff --format json` prints, so a key is never renamed and no list is cut short.
type Plan struct {
	// Effect is the worst of all.
	Effect Effect `json:"effect"`
	// Kubernetes is set if its version changes.
	Kubernetes *Upgrade   `json:"kubernetes,omitempty"`
	Breaks     []Breakage `json:"breaks"`
	// Machines also has, with the effect None, those on which only spare copies of files fall behind.
	Machines []Machine `json:"machines"`
	Pools    []Pool    `json:"pools"`
	// Workloads are those of Objects whose pods restart.
	Workloads []Object `json:"workloads"`
	Objects   []Object `json:"objects"`
	// Reissues are the control-plane nodes that reissue their certificates once the output is applied.
	Reissues []string `json:"reissues"`
	// Rotations take `render deploy`, which alone can tell whether the cluster is ready for them.
	Rotations []RootChange `json:"rotations,omitempty"`
	Warnings  []string     `json:"warnings"`
	Steps     []Step       `json:"steps"`

	// dropsName is true if the API loses a name. Only the cluster knows whether that was its endpoint once.
	dropsName bool
	// objectsDiffer stands in for Objects where only the cluster can tell which they are.
	objectsDiffer bool
	// leavingMembers and joiningMembers are those of etcd. One that is replaced under its own name is in both.
	leavingMembers, joiningMembers []string
}

// Upgrade is a change of version.
type Upgrade struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (u *Upgrade) raisesMinor() bool { return u != nil && record.Minor(u.To) > record.Minor(u.From) }

func (p *Plan) handedOver() []string {
	var names []string
	for _, pool := range p.Pools {
		if pool.HandedOver {
			names = append(names, pool.Name)
		}
	}
	return names
}

func (p *Plan) compareRecords(before, after record.Record) {
	p.Breaks = append(p.Breaks, Breaks(before, after)...)
	if before.Kubernetes != after.Kubernetes {
		p.Kubernetes = &Upgrade{From: before.Kubernetes, To: after.Kubernetes}
	}
	if before.CertificateDigest() != after.CertificateDigest() {
		for _, node := range after.ControlPlaneNodes {
			p.Reissues = append(p.Reissues, node.Name)
		}
	}
	p.compareMembers(before.Etcd, after.Etcd)
	p.compareVIPs(before, after)
	p.compareRoots(before.Roots, after.Roots)
	for _, name := range before.ExtraSANs {
		if !Serves(after, string(name)) {
			p.dropsName = true
			p.warn("the API servers' certificates lose %s, so whatever still dials that name is cut off; "+
				"if it was api.endpoint once, install every worker first", name)
		}
	}
	if before.Endpoint.String() != after.Endpoint.String() {
		p.warn("a worker dials %s until it is installed, so keep that endpoint working until then", before.Endpoint)
	}
}

func (p *Plan) compareMembers(before, after []record.Node) {
	for _, member := range membersNotIn(before, after) {
		p.leavingMembers = append(p.leavingMembers, member.Name)
	}
	for _, member := range membersNotIn(after, before) {
		p.joiningMembers = append(p.joiningMembers, member.Name)
	}
	for i, m := range p.Machines {
		if slices.Contains(p.leavingMembers, m.Name) && slices.Contains(p.joiningMembers, m.Name) {
			p.Machines[i].note(Replace, "etcd knows a member by its address, which changes")
		}
	}
	joinsAnew := func(member record.Node) bool {
		return member.Join && slices.ContainsFunc(before, func(earlier record.Node) bool {
			return earlier.Name == member.Name && !earlier.Join
		})
	}
	if p.changesMembers() || slices.ContainsFunc(after, joinsAnew) {
		p.warn("etcd's members change, which also takes `render etcd remove` or `render etcd add`; %s", seeMembers)
	}
	p.warnOfRemadeMembers(before)
}

const seeMembers = `see "Adding and replacing" in the manual's page on etcd`

// warnOfRemadeMembers keeps the step "replace" from passing for a harmless one where a machine holds etcd's data.
func (p *Plan) warnOfRemadeMembers(members []record.Node) {
	names := p.names(func(m Machine) bool {
		isMember := slices.ContainsFunc(members, func(member record.Node) bool { return member.Name == m.Name })
		return m.Effect == Replace && isMember
	})
	switch {
	case len(names) == 0:
	case len(members) == 1:
		p.warn("%s is etcd's only member, so making it anew loses the cluster's data; "+
			"copy a snapshot off it first, and restore that", names[0])
	default:
		p.warn("making a machine anew loses its copy of etcd's data, so replace %s as members of etcd, "+
			"one at a time and with `join: true`; %s", strings.Join(names, ", "), seeMembers)
	}
}

func (p *Plan) changesMembers() bool { return len(p.leavingMembers)+len(p.joiningMembers) > 0 }

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// warnOf names the machines that have a change which an install does not make.
func (p *Plan) warnOf(advice string) {
	names := p.names(func(m Machine) bool { return slices.Contains(m.byHand, advice) })
	if len(names) > 0 {
		p.warn("%s on %s", advice, strings.Join(names, ", "))
	}
}

func (p *Plan) warnOfMachines() {
	p.warnOf(sshKeysByHand)
	p.warnOf(labelsByHand)
	p.warnOf(podByHand)
	p.warnOf(cutOffByHand)
	p.warnOfHosts()
	if p.Kubernetes.raisesMinor() && slices.ContainsFunc(p.Machines, func(m Machine) bool { return m.feedsPrograms }) {
		p.warn("an upgrade goes to the control plane before its nodes, and the control plane's files go to its nodes " +
			"first; make these two changes one after the other")
	}
}

// names returns those of the machines that match, as a person reads them.
func (p *Plan) names(matches func(Machine) bool) []string {
	var names []string
	for _, m := range p.Machines {
		if matches(m) {
			names = append(names, m.String())
		}
	}
	return names
}

func (p *Plan) worst() Effect {
	if len(p.Breaks) > 0 {
		return Break
	}
	worst := None
	for _, m := range p.Machines {
		worst = max(worst, m.Effect)
	}
	for _, pool := range p.Pools {
		worst = max(worst, pool.Effect)
	}
	for _, o := range p.Objects {
		worst = max(worst, o.Effect)
	}
	return worst
}
