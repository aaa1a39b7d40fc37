package render

import (
	"bytes"
	"fmt"
	"maps"
	"path"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// addMachines adds a node config for each named node and each pool.
func (t *tree) addMachines() error {
	results, err := inParallel(t.cluster.Machines, func(m cluster.Machine) (asset.Set, error) {
		files, err := t.machineFiles(m)
		if err != nil {
			return nil, fmt.Errorf("the node config of %s: %w", m.Name, err)
		}
		return files, nil
	})
	for _, files := range results {
		maps.Copy(t.files, files)
	}
	return err
}

func (t *tree) machineFiles(m cluster.Machine) (asset.Set, error) {
	model, err := t.machine(m)
	if err != nil {
		return nil, err
	}
	files, system := asset.Set{}, machine.System(m.Settings.OS)
	if t.hasPointer(m) {
		if files[path.Join(asset.Pointers, system.FileName(m.Name))], err = t.pointer(m, model); err != nil {
			return nil, err
		}
	}
	if t.keys.IsPlaceholders() {
		for name, file := range model.Review() {
			if bytes.Contains(file.Data, []byte("PRIVATE KEY")) { // the user's, and it should have been a secretFile
				file.Data = []byte("<a private key>\n")
			}
			files[path.Join(asset.Machines, m.Name, name)] = file
		}
	} else {
		text, err := system.Encode(model)
		if err != nil {
			return nil, err
		}
		files[path.Join(asset.Machines, system.FileName(m.Name))] = asset.File{Data: text, Secret: true, SecretParts: model.SecretPaths()}
	}
	if t.cluster.Config.Platform.Cloud() == nil {
		return files, nil
	}
	userData, err := t.userData(m, model, files)
	if err == nil && len(m.Deployments) > 0 {
		err = t.addPool(files, m, userData)
	}
	return files, err
}

// machine returns all that a node is given.
func (t *tree) machine(m cluster.Machine) (*machine.Machine, error) {
	model, err := t.builtinMachine(m)
	addUserSettings(model, m.Settings)
	model.AddInventory()
	model.Sort()
	return model, err
}

// builtinMachine returns the machine before the user's files and units.
func (t *tree) builtinMachine(m cluster.Machine) (*machine.Machine, error) {
	n := t.newNode(m)
	n.addBase()
	n.addOS()
	if m.ControlPlane {
		n.addMaster()
	} else if m.Pool != "" {
		n.add(paths.Keys)(t.workerKeyFiles(m))
	}
	if m.Etcd {
		n.addEtcd()
	}
	n.addCloud()
	n.addSite()
	return &n.model, n.err
}
