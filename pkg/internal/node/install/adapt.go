package install

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// adapt returns a copy of the config that suits this host, and leaves out what is the host's own affair.
func (in Installer) adapt(config *machine.Machine) (*machine.Machine, error) {
	m := new(*config)
	m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(f machine.File) bool { return f.Path == paths.Hostname })
	if len(m.Users) > 0 {
		in.Log("leaving the host's accounts alone: sshKeys are not installed")
	}
	in.keepContainerdDirs(m)
	in.keepRenewedCertificates(m)
	if !in.Host.Booted() {
		return m, nil
	}
	return m, in.adaptResolver(m)
}

// keepContainerdDirs leaves containerd's data where the host has it, since its images and containers are there.
// A directory that the config itself sets wins.
func (in Installer) keepContainerdDirs(m *machine.Machine) {
	file := find(m, paths.ContainerdConfig)
	if file == nil {
		return
	}
	current, _ := in.Host.ReadFile(paths.ContainerdConfig) // with none, containerd uses its defaults
	configured := containerdDirLines(file.Data)
	var kept []byte
	for _, line := range containerdDirLines(current) {
		sameKey := func(other string) bool { return assignedKey(other) == assignedKey(line) }
		if !slices.ContainsFunc(configured, sameKey) {
			kept = append(kept, line+"\n"...)
		}
	}
	file.Data = slices.Concat(kept, file.Data)
}

// containerdDirLines returns the lines that set root and state, at the top level of a config of containerd's.
// They are carried over as they are, so nothing else in the host's file has to be understood.
func containerdDirLines(config []byte) []string {
	var lines []string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			break // the top level ends at the first table
		}
		if key := assignedKey(line); key == "root" || key == "state" {
			lines = append(lines, line)
		}
	}
	return lines
}

// keepRenewedCertificates leaves the node a certificate that it renewed itself, if that is
// for the same names as the config's, and is no older or still has long to live.
func (in Installer) keepRenewedCertificates(m *machine.Machine) {
	renewed := change.RenewedFiles(m)
	for i := range m.Files {
		cert := &m.Files[i]
		stem, isCert := strings.CutSuffix(cert.Path, ".crt")
		if !isCert || !slices.Contains(renewed, cert.Path) {
			continue
		}
		key := find(m, stem+".key")
		if key == nil {
			continue
		}
		currentCert, _ := in.Host.ReadFile(cert.Path) // what cannot be read is replaced
		currentKey, _ := in.Host.ReadFile(key.Path)
		if pki.Supersedes(currentCert, currentKey, cert.Data, in.Host.Clock.Now()) {
			cert.Data = currentCert
			key.Data = currentKey
		}
	}
}

// adaptResolver points the kubelet at /etc/resolv.conf on a host that does not run systemd-resolved.
func (in Installer) adaptResolver(m *machine.Machine) error {
	kubelet, err := kubeletSettings(m)
	if err != nil {
		return err
	}
	resolver := kubelet.Text("resolvConf")
	if !strings.HasPrefix(resolver, "/run/systemd/resolve/") || in.Host.Exists(resolver) {
		return nil
	}
	in.Log("this host does not run systemd-resolved, so pods get /etc/resolv.conf")
	kubelet["resolvConf"] = []byte(`"/etc/resolv.conf"`)
	text, err := yamldoc.Marshal(kubelet)
	if err != nil {
		return err
	}
	find(m, paths.KubeletConfig).Data = text
	return nil
}

func kubeletSettings(m *machine.Machine) (settings.Values, error) {
	var kubelet settings.Values
	file := find(m, paths.KubeletConfig)
	if file == nil || yaml.Unmarshal(file.Data, &kubelet) != nil {
		return nil, notOurs(paths.KubeletConfig)
	}
	return kubelet, nil
}
