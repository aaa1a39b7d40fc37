package nodeconfig

import (
	"encoding/base64"
	"fmt"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// CheckUserData reports to the config's Source each machine whose config is sure to be too big for its platform.
// One that is only just too big shows in Render, once the real keys are in.
func CheckUserData(in Inputs) error {
	c := in.Cluster
	limit := c.Config.Platform.Traits().MaxUserData
	if limit == 0 {
		return nil
	}
	for _, m := range c.Machines {
		if bootsFromPointer(c, m) || m.LikeItsPool { // the pool's own config stands for the second kind
			continue
		}
		model, size, err := measure(in, m)
		if err != nil {
			return err
		}
		if size > limit {
			ReportTooBig(c, m, tooBigMessage(c, m, model, size))
		}
	}
	return nil
}

// ReportTooBig records at the machine's place in the config that its user data does not fit.
func ReportTooBig(c *cluster.Cluster, m cluster.Machine, message string) {
	if len(m.Deployments) > 0 {
		m.Source.Errorf("%s", message)
		return
	}
	// The user creates this machine, and may have another way to deliver its config.
	c.Config.WaivableErrorf(m.Source, config.BigUserData, "%s", message)
}

// measure returns a machine and the size of its config, with sample keys that only have the right length.
func measure(in Inputs, m cluster.Machine) (*machine.Machine, int, error) {
	model, err := Build(in, m, secrets.Sample(pki.Leaves(in.Cluster.Record), in.Cluster.KeyAlgorithm))
	if err != nil {
		return nil, 0, err
	}
	text, err := m.OS().Encode(model)
	return model, len(text), err
}

// userData chooses among the machine's files: its config, or its pointer if the config is too big for the platform.
func (b *builder) userData(model *machine.Machine, files asset.Set) (UserData, error) {
	c, m := b.Cluster, b.node
	limit := c.Config.Platform.Traits().MaxUserData
	if limit == 0 {
		return UserData{}, nil
	}
	chosen := configPath(m)
	size := len(files[chosen].Data)
	if b.keys.IsPlaceholders() && !m.LikeItsPool {
		var err error
		model, size, err = measure(b.Inputs, m)
		if err != nil {
			return UserData{}, err
		}
	}
	var data UserData
	if size > limit {
		chosen = pointerPath(m)
		pointerServes := bootsFromPointer(c, m) && len(files[chosen].Data) <= limit
		if !pointerServes {
			data.TooBig = tooBigMessage(c, m, model, size)
		}
	}
	switch {
	case len(m.Deployments) == 0:
	case b.keys.IsPlaceholders():
		data.Base64 = "<" + chosen + ">"
	default:
		data.Base64 = base64.StdEncoding.EncodeToString(files[chosen].Data)
	}
	return data, nil
}

func tooBigMessage(c *cluster.Cluster, m cluster.Machine, model *machine.Machine, size int) string {
	remedy := "set delivery.url, so that it boots from a small pointer"
	switch {
	case servesItself(c, m):
		remedy = "with delivery.firstMaster it cannot use its pointer; serve from another host, or from a bucket"
	case hasPointer(c, m):
		remedy = "its pointer is too big as well; give fewer sshKeys"
		if m.OS().CloudInit && len(m.Settings.Merge) > 0 {
			remedy += ", or merge less of what cloud-init reads in its first stage, such as users and bootcmd"
		}
	case c.Config.Delivery.URL != "":
		remedy = "cloud-init cannot fetch from a bucket; make delivery.url that of `render serve`"
	}
	return fmt.Sprintf(
		"the config of %s has about %d bytes, and user data on %s holds %d; its largest parts are %s; %s",
		m.Name, size, c.Platform, c.Config.Platform.Traits().MaxUserData, largestParts(c.Config, m.OS(), model), remedy)
}
