package render

import (
	"time"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func (n *node) addEtcd() {
	t := n.tree
	n.add(paths.Keys)(t.keyFiles(n.Node, pki.Etcd))
	n.add(paths.StaticPods)(t.pods.static(n.Node, staticpod.Etcd))
	n.model.Dirs = append(n.model.Dirs, machine.Dir{Path: paths.EtcdData, Mode: 0o700})
	if !n.ControlPlane {
		n.model.AddFiles(paths.Secrets, t.keys.SomeRoots(pki.EtcdCA.Cert(), pki.EtcdCA.Key()))
		n.addGuard()
	}
	// Units rather than Ignition's or cloud-init's own disk setup: the first stops the
	// boot at a file system that it does not expect, and the second goes on without the disk.
	if n.Disk != "" {
		n.addUnit("member/render-etcd-disk.service", nil)
		n.addUnit("member/var-lib-etcd.mount", nil)
		n.addDropin("kubelet.service", "10-etcd-disk.conf", n.text("member/kubelet.conf"))
	}
	if n.Backup() != nil {
		n.addUnit("member/render-backup.service", nil)
		n.addUnit("member/render-backup.timer", new(true))
	}
}

// DiskUnit returns the name of the disk's device unit.
func (n *node) DiskUnit() string { return unit.UnitNamePathEscape(n.Disk) + ".device" }

func (n *node) Backup() *config.Backup { return n.tree.cluster.Config.Etcd.Backup }

// BackupSeconds returns the time between snapshots.
func (n *node) BackupSeconds() int { return int(time.Duration(n.Backup().Every).Seconds()) }
