package install

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// traces are what some cluster leaves on its nodes: ours, kubeadm's, k3s's, RKE2's, k0s's or MicroK8s's.
var traces = []string{
	paths.EtcdData + "/member", paths.KubeletKubeconfig, "/var/lib/kubelet/pki/kubelet-client-current.pem",
	"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/kubeconfig",
	"/var/lib/rancher/k3s/agent", "/var/lib/rancher/rke2/agent", "/var/lib/k0s/pki", "/var/snap/microk8s/current",
}

// checkOwner refuses a host that belongs to another cluster, or is another node of this one.
func (h Host) checkOwner(node record.Identity, ca []byte) error {
	const remedy = "remove it from that cluster and wipe it first"
	installed, err := h.read(paths.ClusterCA)
	if errors.Is(err, fs.ErrNotExist) {
		if i := slices.IndexFunc(traces, h.exists); i >= 0 {
			return diag.Errorf("this host belongs to another cluster, since it has %s; %s", traces[i], remedy)
		}
		return nil
	} else if err != nil {
		return err
	}
	text, _ := h.read(paths.IdentityFile) // missing after a kill
	was, unknown := record.ParseIdentity(text)
	switch {
	case !bytes.Equal(installed, ca) && was.Cluster == node.Cluster:
		return diag.Errorf("this host belongs to another cluster, with another CA but the same name; if it is meant to be the same one, render with that one's secrets, and else %s", remedy)
	case !bytes.Equal(installed, ca):
		return diag.Errorf("this host belongs to another cluster, with another CA; %s", remedy)
	case unknown == nil && was.Name != node.Name:
		return diag.Errorf("this host is %s of this cluster, and the config is that of %s; to change its role, %s", was.Name, node.Name, remedy)
	}
	return nil
}
