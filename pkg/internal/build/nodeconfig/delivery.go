package nodeconfig

import (
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// hasPointer reports whether a machine gets a small config that fetches its real one. cloud-init has no way to
// read a bucket.
func hasPointer(c *cluster.Cluster, m cluster.Machine) bool {
	url := c.Config.Delivery.URL
	unreadable := url.IsBucket() && m.OS().CloudInit
	return url != "" && !unreadable
}

// servesItself is true of the one machine that cannot boot from its pointer.
func servesItself(c *cluster.Cluster, m cluster.Machine) bool {
	return c.ServedByFirstNode && c.IsFirst(m)
}

func bootsFromPointer(c *cluster.Cluster, m cluster.Machine) bool {
	return hasPointer(c, m) && !servesItself(c, m)
}

// BootFile returns the smallest file of the output from which a machine can boot: its pointer, or else its config.
func BootFile(c *cluster.Cluster, m cluster.Machine) string {
	if bootsFromPointer(c, m) {
		return pointerPath(m)
	}
	return configPath(m)
}

func pointer(c *cluster.Cluster, m cluster.Machine, model *machine.Machine, keys *secrets.Bundle) (asset.File, error) {
	base := c.Config.Delivery.URL
	if base.IsBucket() { // the machine's role on the cloud opens it, so the pointer holds no secret
		text, err := m.OS().EncodePointer(machine.Pointer{URL: string(base) + "/" + m.OS().FileName(m.Name)}, model)
		return asset.File{Data: text}, err
	}
	url := string(base) + "/config/" + m.Name
	ca := pki.KubernetesCA.Cert()
	if keys.IsPlaceholders() {
		return asset.File{Data: fmt.Appendf(nil, "<fetches %s with a token, trusting %s>\n", url, ca)}, nil
	}
	token := secrets.DeliveryToken(keys.DeliveryKey(), m.Name, m.TokenGeneration)
	text, err := m.OS().EncodePointer(machine.Pointer{URL: url, Token: token, CA: keys.Trusted(ca).Data}, model)
	return asset.File{Data: text, Secret: true}, err
}

// DeliveryFiles returns what `render serve` needs besides machines/, if the cluster has a config server.
func DeliveryFiles(c *cluster.Cluster, keys *secrets.Bundle) asset.Set {
	if c.ConfigServer == "" {
		return nil
	}
	var members []byte
	for _, member := range c.Etcd {
		members = fmt.Appendln(members, member.Name)
	}
	cert, key := keys.Leaf(pki.ConfigServer(c.Record))
	files := asset.Set{
		asset.ServerCert:  cert,
		asset.ServerKey:   key,
		asset.DeliveryKey: {Data: []byte(strings.Join(keys.DeliveryKeys(), "\n") + "\n"), Secret: true},
		asset.EtcdMembers: {Data: members},
	}
	var generations []byte
	for _, m := range c.Machines {
		if m.TokenGeneration > 0 {
			generations = fmt.Appendln(generations, m.Name, m.TokenGeneration)
		}
	}
	if len(generations) > 0 {
		files[asset.Generations] = asset.File{Data: generations}
	}
	return files
}
