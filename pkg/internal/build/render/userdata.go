package render

import (
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// measure returns a machine and the size of its config, with keys that only have the right length.
func (p *Plan) measure(m cluster.Machine) (*machine.Machine, int, error) {
	model, err := (&tree{Plan: p, keys: p.specimen()}).machine(m)
	if err != nil {
		return nil, 0, err
	}
	text, err := machine.System(m.Settings.OS).Encode(model)
	return model, len(text), err
}

func (p *Plan) newSpecimen() *secrets.Bundle {
	return secrets.Sample(p.Leaves(), p.cluster.KeyAlgorithm)
}

// checkUserData refuses what is sure to be too big. What only just is shows once the real keys are in.
func (p *Plan) checkUserData() error {
	limit := p.cluster.Config.Platform.Traits().MaxUserData
	if limit == 0 || p.cluster.Config.Source.HasErrors() {
		return nil
	}
	for _, m := range p.cluster.Machines {
		if p.hasPointer(m) && !p.servesItself(m) {
			continue
		}
		model, size, err := p.measure(m)
		if err != nil {
			return err
		}
		if size > limit {
			p.refuseUserData(m, model, size)
		}
	}
	return nil
}

// servesItself is true of the one machine that cannot boot from its pointer.
func (p *Plan) servesItself(m cluster.Machine) bool {
	return p.cluster.Config.Delivery.FirstMaster && m.Name == p.cluster.ControlPlaneNodes[0].Name
}

// userData returns what a cloud is to give the machine, in base64 or as a placeholder: the
// file of machines/, or if that is too big the one of pointers/.
func (t *tree) userData(m cluster.Machine, model *machine.Machine, files asset.Set) (string, error) {
	limit, name := t.cluster.Config.Platform.Traits().MaxUserData, machine.System(m.Settings.OS).FileName(m.Name)
	chosen := path.Join(asset.Machines, name)
	size := len(files[chosen].Data)
	if t.keys.IsPlaceholders() {
		var err error
		if _, size, err = t.measure(m); err != nil {
			return "", err
		}
	}
	if size > limit {
		chosen = path.Join(asset.Pointers, name)
		if pointer, exists := files[chosen]; !exists || len(pointer.Data) > limit || t.servesItself(m) {
			t.refuseUserData(m, model, size)
		}
	}
	if t.keys.IsPlaceholders() {
		return "<" + chosen + ">", nil
	}
	return base64.StdEncoding.EncodeToString(files[chosen].Data), nil
}

const partsListed = 4

func (p *Plan) refuseUserData(m cluster.Machine, model *machine.Machine, size int) {
	cfg := p.cluster.Config
	remedy := "set delivery.url, so that it boots from a small pointer"
	switch {
	case p.servesItself(m):
		remedy = "with delivery.firstMaster it cannot use its pointer; serve from another host, or from a bucket"
	case p.hasPointer(m):
		remedy = "its pointer is too big as well; give fewer sshKeys"
	case cfg.Delivery.URL != "":
		remedy = "cloud-init cannot fetch from a bucket; make delivery.url that of `render serve`"
	}
	files := model.AllFiles()
	slices.SortStableFunc(files, func(a, b machine.File) int { return len(b.Data) - len(a.Data) })
	var parts []string
	for _, f := range files[:min(len(files), partsListed)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", f.Path, len(f.Data)))
	}
	message := fmt.Sprintf("the config of %s has about %d bytes, and user data on %s holds %d; its largest parts are %s; %s",
		m.Name, size, p.cluster.Platform, cfg.Platform.Traits().MaxUserData, strings.Join(parts, ", "), remedy)

	p.reporting.Lock()
	defer p.reporting.Unlock()
	if len(m.Deployments) > 0 {
		m.Source.Errorf("%s", message)
	} else { // the user may have another way to deliver it
		cfg.Disputed(m.Source, config.BigUserData, "%s", message)
	}
}
