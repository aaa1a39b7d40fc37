package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/machine"
)

// traces are what some cluster leaves on its nodes: ours, kubeadm's, k3s's, RKE2's, k0s's or MicroK8s's.
var traces = []string{
	host.EtcdData + "/member", host.KubeletKubeconfig, "/var/lib/kubelet/pki/kubelet-client-current.pem",
	"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/kubeconfig",
	"/var/lib/rancher/k3s/agent", "/var/lib/rancher/rke2/agent", "/var/lib/k0s/pki", "/var/snap/microk8s/current",
}

// checkOwner refuses a host that belongs to another cluster, or is another node of this one.
func (h Host) checkOwner(node host.Identity, ca []byte) error {
	const remedy = "remove it from that cluster and wipe it first"
	installed, err := h.read(host.ClusterCA)
	if errors.Is(err, fs.ErrNotExist) {
		if i := slices.IndexFunc(traces, h.exists); i >= 0 {
			return diag.Errorf("this host belongs to another cluster, since it has %s; %s", traces[i], remedy)
		}
		return nil
	} else if err != nil {
		return err
	}
	text, _ := h.read(host.IdentityFile) // missing after a kill
	was, unknown := host.ParseIdentity(text)
	switch {
	case !bytes.Equal(installed, ca):
		return diag.Errorf("this host belongs to another cluster, with another CA%s; %s", called(was), remedy)
	case unknown == nil && was.Name != node.Name:
		return diag.Errorf("this host is %s of this cluster, and the config is that of %s; to change its role, %s", was.Name, node.Name, remedy)
	}
	return nil
}

func called(was host.Identity) string {
	if was.Cluster == "" {
		return ""
	}
	return ", called " + was.Cluster
}

// Running reports whether the host is booted with systemd, as opposed to an image on disk.
func (h Host) Running() bool { return h.exists("/run/systemd/system") }

// adapt leaves out what is the host's own affair, and checks that it can run the rest.
func (h Host) adapt(m *machine.Machine, node host.Identity) error {
	m.Files = slices.DeleteFunc(m.Files, func(f machine.File) bool { return f.Path == host.Hostname })
	if len(m.Users) > 0 {
		h.Log("leaving the host's accounts alone: sshKeys are not installed")
	}
	if !h.Running() {
		return nil
	}
	needed := []string{"containerd", "curl", "tar", "sha256sum"}
	if node.Hosting != "" {
		needed = append(needed, "docker")
	}
	if missing := slices.DeleteFunc(needed, h.hasProgram); len(missing) > 0 {
		return fmt.Errorf("this host lacks %s; install that, and run this again", strings.Join(missing, " and "))
	}
	return h.adaptKubelet(find(m, host.KubeletConfig))
}

func (h Host) hasProgram(name string) bool {
	return slices.ContainsFunc([]string{"/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/usr/local/sbin/", "/bin/"}, func(dir string) bool { return h.exists(dir + name) })
}

func (h Host) adaptKubelet(file *machine.File) error {
	var settings config.Settings
	if file == nil || yaml.Unmarshal(file.Data, &settings) != nil {
		return diag.Errorf("this is not a node config that render wrote: it has no %s", host.KubeletConfig)
	}
	if swaps, _ := h.read("/proc/swaps"); bytes.Count(swaps, []byte("\n")) > 1 && string(settings["failSwapOn"]) != "false" {
		return errors.New("this host has swap, with which the kubelet does not start; turn it off, or set kubelet: {failSwapOn: false}")
	}
	resolver := settings.Text("resolvConf")
	if !strings.HasPrefix(resolver, "/run/systemd/resolve/") || h.exists(resolver) {
		return nil
	}
	h.Log("this host does not run systemd-resolved, so pods get /etc/resolv.conf")
	settings["resolvConf"] = []byte(`"/etc/resolv.conf"`)
	var err error
	file.Data, err = yaml.Marshal(settings)
	return err
}
