package nodeconfig

import (
	"time"

	systemdunit "github.com/coreos/go-systemd/v22/unit"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

type etcdDiskValues struct{ Disk, DiskUnit string }

type backupValues struct {
	rendererValues
	Keep int
}

func (b *builder) addEtcd() {
	b.model.AddFiles(paths.Keys, b.keyFiles(pki.Etcd))
	b.model.AddFiles(paths.StaticPods, b.staticPods(staticpod.Etcd))
	b.addDir(paths.EtcdData, 0o700)
	if !b.node.ControlPlane {
		b.model.AddFiles(paths.Secrets, b.keys.Roots(pki.EtcdCA.Root()))
		b.addGuard()
	}
	// Units set up the disk. Ignition would stop the boot at a file system that it does not expect, and cloud-init
	// would go on without the disk.
	if disk := b.node.Disk; disk != "" {
		values := etcdDiskValues{Disk: disk, DiskUnit: systemdunit.UnitNamePathEscape(disk) + ".device"}
		b.addUnit("etcd-node/render-etcd-disk.service", values)
		b.addUnit("etcd-node/var-lib-etcd.mount", values)
		b.addDropin("kubelet.service", "10-etcd-disk.conf", b.text("etcd-node/kubelet.conf", noValues{}))
	}
	if backup := b.Cluster.Config.Etcd.Backup; backup != nil {
		timer := struct{ Seconds int }{int(time.Duration(backup.Every).Seconds())}
		b.addUnit("etcd-node/render-backup.service", backupValues{b.rendererValues(), backup.Keep})
		b.addUnit("etcd-node/render-backup.timer", timer).Enabled = new(true)
	}
}
