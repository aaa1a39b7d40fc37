package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// hasPointer is false for cloud-init and a bucket, which it has no way to read.
func (p *Plan) hasPointer(m cluster.Machine) bool {
	url := p.cluster.Config.Delivery.URL
	return url != "" && (!url.IsBucket() || !machine.System(m.Settings.OS).CloudInit)
}

func (t *tree) pointer(m cluster.Machine, model *machine.Machine) (asset.File, error) {
	if system, bucket := machine.System(m.Settings.OS), t.cluster.Config.Delivery.URL; bucket.IsBucket() {
		text, err := system.EncodePointer(machine.Pointer{URL: string(bucket) + "/" + system.FileName(m.Name)}, model)
		return asset.File{Data: text}, err
	}
	url := string(t.cluster.Config.Delivery.URL) + "/config/" + m.Name
	if t.keys.IsPlaceholders() {
		return asset.File{Data: fmt.Appendf(nil, "<fetches %s with a token, trusting %s>\n", url, pki.KubernetesCA.Cert())}, nil
	}
	text, err := machine.System(m.Settings.OS).EncodePointer(machine.Pointer{
		URL: url, Token: secrets.DeliveryToken(t.keys.DeliveryKey(), m.Name, m.TokenGeneration), CA: t.keys.Root(pki.KubernetesCA.Cert()).Data,
	}, model)
	return asset.File{Data: text, Secret: true}, err
}

// addDelivery adds what `render serve` needs besides machines/.
func (t *tree) addDelivery() error {
	if t.cluster.ConfigServer == "" {
		return nil
	}
	t.files[asset.ServerCert], t.files[asset.ServerKey] = t.keys.Leaf(pki.ConfigServer(t.cluster.Record))
	t.files[asset.DeliveryKey] = asset.File{Data: []byte(t.keys.DeliveryKey() + "\n"), Secret: true}
	var members []byte
	for _, member := range t.cluster.Etcd {
		members = append(members, member.Name+"\n"...)
	}
	t.files[asset.EtcdMembers] = asset.File{Data: members}
	var generations []byte
	for _, m := range t.cluster.Machines {
		if m.TokenGeneration > 0 {
			generations = fmt.Appendln(generations, m.Name, m.TokenGeneration)
		}
	}
	if len(generations) > 0 {
		t.files[asset.Generations] = asset.File{Data: generations}
	}
	return nil
}

// RefreshSeconds is how often the first control-plane node renders what it serves, which renews the server's certificate.
func (n *node) RefreshSeconds() int {
	return int(min(time.Duration(n.tree.cluster.CertLifetime)/8, time.Hour).Seconds())
}

// DeliveryPort returns the port of delivery.url.
func (n *node) DeliveryPort() string {
	return cmp.Or(n.tree.cluster.Config.Delivery.URL.Parsed().Port(), "443")
}
