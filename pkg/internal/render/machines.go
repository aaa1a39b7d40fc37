package render

import (
	"fmt"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/machine"
	"github.com/renderer/renderer/pkg/internal/pki"
	"github.com/renderer/renderer/pkg/internal/staticpod"
)

// addMachines adds a node config for each named node and each pool.
func (t *tree) addMachines() error {
	results := make([]asset.Set, len(t.cluster.Machines))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range t.cluster.Machines {
		group.Go(func() (err error) {
			if results[i], err = t.machineFiles(m); err != nil {
				return fmt.Errorf("the node config of %s: %w", m.Name, err)
			}
			return nil
		})
	}
	err := group.Wait()
	for _, files := range results {
		t.files.Add(asset.Machines, files)
	}
	return err
}

func (t *tree) machineFiles(m cluster.Machine) (asset.Set, error) {
	model, err := t.builtinMachine(m)
	if err != nil {
		return nil, err
	}
	addUserSettings(model, m.Settings)
	model.Sort()
	files := asset.Set{}
	if t.keys.IsPlaceholders() {
		files.Add(m.Name, model.Review())
		return files, nil
	}
	text, err := model.Ignition()
	files[m.Name+".ign"] = asset.File{Data: text, Secret: true}
	return files, err
}

// builtinMachine returns the machine before the user's files and units.
func (t *tree) builtinMachine(m cluster.Machine) (*machine.Machine, error) {
	n := t.newNode(m)
	n.addBase()
	if m.Master {
		n.addMaster()
	} else {
		n.add(host.Keys)(t.workerKeyFiles(m.Pool))
	}
	if m.Etcd {
		n.addEtcd()
	}
	return &n.model, n.err
}

func (n *node) addEtcd() {
	n.add(host.Keys)(n.tree.keyFiles(n.Node, pki.Etcd))
	n.add(host.StaticPods)(n.tree.pods.static(n.Node, staticpod.Etcd))
	n.model.Folders = append(n.model.Folders, machine.Folder{Path: host.EtcdData, Mode: 0o700})
}

func (n *node) addBase() {
	n.model.Folders = []machine.Folder{{Path: host.StaticPods, Mode: 0o755}, {Path: "/opt/cni/bin", Mode: 0o755}}
	if n.Named {
		n.model.Files = append(n.model.Files, machine.File{Path: host.Hostname, Mode: 0o644, Data: []byte(n.Name + "\n")})
	}
	n.addFile(host.IdentityFile, 0o644, n.identity())
	n.addFile("/etc/modules-load.d/kubernetes.conf", 0o644, n.text("node/modules.conf"))
	n.addFile("/etc/sysctl.d/80-kubernetes.conf", 0o644, n.text("node/sysctl.conf"))
	n.addFile(path.Join(n.OS.Bin, "render-fetch"), 0o755, n.text("node/render-fetch"))
	n.addFile(host.KubeletConfig, 0o644, n.kubeletConfig())
	n.addFile(host.ContainerdConfig, 0o644, n.containerdConfig())
	for target, template := range n.OS.Files {
		n.addFile(target, 0o644, n.text(template))
	}
	n.model.Units = append(n.model.Units,
		machine.Unit{Name: "containerd.service", Enabled: new(true), Dropins: []machine.Dropin{{Name: "10-render.conf", Contents: n.text("node/containerd.conf")}}},
		machine.Unit{Name: "kubelet-download.service", Contents: n.text("node/kubelet-download.service")},
		machine.Unit{Name: "kubelet.service", Enabled: new(true), Contents: n.text("node/kubelet.service")},
	)
	var keys []string
	for _, key := range n.tree.cluster.Config.SSHKeys {
		if !slices.Contains(keys, string(key)) {
			keys = append(keys, string(key))
		}
	}
	if len(keys) > 0 {
		n.model.Users = []machine.User{{Name: n.OS.User, SSHKeys: keys}}
	}
}
