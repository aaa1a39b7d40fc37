package install

import (
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/etcd"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

const etcdMount = machine.UnitDir + "/var-lib-etcd.mount"

// etcdBreak says what is wrong with the step to the config's version of etcd.
func (in Installer) etcdBreak(ctx context.Context, m *machine.Machine) (change.Breakage, bool) {
	pods := controlplane.Pods{Host: in.Host}
	current, _ := pods.Read(controlplane.Running, staticpod.Etcd) // only a member has one
	wanted := change.EtcdVersionIn(m.File(change.EtcdManifest))
	own := change.EtcdVersionIn(current)
	b, found := change.EtcdBreak("this member", own, wanted)
	raisesMinor := own != "" && record.Minor(string(wanted)) > record.Minor(string(own))
	if found || !raisesMinor || in.EtcdMembers == nil {
		return b, found
	}
	members, _ := in.EtcdMembers(ctx, in.Host) // an install may be the repair of an etcd that does not answer
	for _, member := range members {
		if b, found := change.EtcdBreak(member.Name, change.EtcdVersion(member.Version), wanted); found {
			return b, true
		}
	}
	return change.Breakage{}, false
}

// AskEtcd returns the members of the host's etcd, with the versions that they run.
func AskEtcd(ctx context.Context, h host.Host) ([]etcd.Member, error) {
	if !h.Booted() {
		return nil, nil
	}
	client, err := etcd.Connect(h, etcd.LocalEndpoint)
	if err != nil {
		return nil, err
	}
	return client.List(ctx)
}

// strandsEtcdData reports whether the host has a member's data, on another disk than the config mounts for it.
func (in Installer) strandsEtcdData(m *machine.Machine) bool {
	if !in.Host.Exists(paths.EtcdMember) {
		return false
	}
	current, _ := in.Host.ReadFile(etcdMount) // with none, the data is on the root disk
	var wanted []byte
	for _, f := range m.AllFiles() {
		if f.Path == etcdMount {
			wanted = f.Data
		}
	}
	return !slices.Equal(optionValues(string(current), "Mount", "What"), optionValues(string(wanted), "Mount", "What"))
}

// wipesEtcdData reports whether a member's data is on a disk that render-disk is new to and may format, as when
// the config moves it from etcd.disk to disks.
func (in Installer) wipesEtcdData(m *machine.Machine) bool {
	if !in.Host.Exists(paths.EtcdMember) {
		return false
	}
	current, _ := in.Host.ReadFile(etcdMount) // with none, the data is on the root disk
	devices := optionValues(string(current), "Mount", "What")
	return slices.ContainsFunc(m.Disks(), func(d machine.Disk) bool {
		return d.Wipe && slices.Contains(devices, d.Device) && !in.Host.Exists(d.TakenMark())
	})
}

// reclaimsEtcdData reports whether etcd's directory has to go back to root. The guard may have given it to the user
// etcd, and the config's pod could then not enter it.
func (in Installer) reclaimsEtcdData(m *machine.Machine) bool {
	mayBeGivenAway := in.Host.Exists(paths.EtcdOwnerUnit) && in.Host.Exists(paths.EtcdData)
	staysSo := m.Contents(paths.EtcdOwnerUnit) != nil && staticpod.EtcdEntersAnyDir(m.File(change.EtcdManifest))
	return mayBeGivenAway && !staysSo
}
