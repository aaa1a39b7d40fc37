package survey

import (
	"cmp"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// membersSeenBy returns the list of a member that has a quorum. Any other may be out of date.
func membersSeenBy(answering []*Machine) []Member {
	for _, m := range answering {
		if len(m.Report.Members) > 0 && m.Report.Programs[staticpod.Etcd].Problem == "" {
			return m.Report.Members
		}
	}
	return nil
}

// matchMembers says of each machine whether it joins or leaves etcd. It returns those that it has added to the
// list, since nothing but etcd knows them.
func (l machineList) matchMembers() (added []*Machine) {
	c := l.cluster
	if len(c.Members) == 0 {
		return nil
	}
	for _, m := range c.Machines {
		m.Joining = m.IsMember()
	}
	for _, member := range c.Members {
		atAddress := slices.IndexFunc(c.Machines, func(m *Machine) bool {
			return m.IsMember() && m.Config.Identity.Addresses[0] == member.Address
		})
		if atAddress >= 0 && c.Machines[atAddress].is(member) {
			c.Machines[atAddress].Joining = member.Learner
			continue
		}
		name := cmp.Or(member.Name, member.Address.String())
		if l.byName[name] == nil {
			l.add(&Machine{Name: name, Role: change.Etcd}, member.Address.String())
			added = append(added, l.byName[name])
		}
		l.byName[name].Leaving = &member
	}
	return added
}

// is reports whether a member at the machine's address is the machine's own, and not what is left of an earlier one.
func (m *Machine) is(member Member) bool {
	if !member.Started {
		return member.Name == "" || member.Name == m.Name
	}
	hasLostData := m.Report != nil && m.Report.Bare() && !m.Report.Has(paths.EtcdMember)
	return member.Name == m.Name && !hasLostData
}
