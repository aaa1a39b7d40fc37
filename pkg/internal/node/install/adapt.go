package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Running reports whether the host is booted with systemd, as opposed to an image on disk.
func (h Host) Running() bool { return h.exists("/run/systemd/system") }

// adapt leaves out what is the host's own affair, and checks that it can run the rest.
func (h Host) adapt(m *machine.Machine) error {
	m.Files = slices.DeleteFunc(m.Files, func(f machine.File) bool { return f.Path == paths.Hostname })
	if len(m.Users) > 0 {
		h.Log("leaving the host's accounts alone: sshKeys are not installed")
	}
	if err := h.checkKubeletDropins(m); err != nil {
		return err
	}
	h.keepContainerdFolders(find(m, paths.ContainerdConfig))
	if !h.Running() {
		return nil
	}
	needed := []string{"containerd", "curl", "tar", "sha256sum"}
	for _, u := range m.Units {
		if match := runner.FindStringSubmatch(u.Contents); u.Name == "render-extract.service" && match != nil {
			needed = append(needed, match[1])
		}
	}
	if slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return u.Name == "render-packages.service" }) {
		needed = []string{"apt-get"} // that unit installs the rest
	}
	if missing := slices.DeleteFunc(needed, h.hasProgram); len(missing) > 0 {
		return fmt.Errorf("this host lacks %s; install that, and run this again", strings.Join(missing, " and "))
	}
	return h.adaptKubelet(find(m, paths.KubeletConfig))
}

func (h Host) hasProgram(name string) bool {
	return slices.ContainsFunc([]string{"/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/usr/local/sbin/", "/bin/"}, func(dir string) bool { return h.exists(dir + name) })
}

func (h Host) adaptKubelet(file *machine.File) error {
	var kubelet settings.Values
	if file == nil || yaml.Unmarshal(file.Data, &kubelet) != nil {
		return diag.Errorf("this is not a node config that render wrote: it has no %s", paths.KubeletConfig)
	}
	if swaps, _ := h.read("/proc/swaps"); bytes.Count(swaps, []byte("\n")) > 1 && string(kubelet["failSwapOn"]) != "false" {
		return errors.New("this host has swap, with which the kubelet does not start; turn it off, or set kubelet: {failSwapOn: false}")
	}
	resolver := kubelet.Text("resolvConf")
	if !strings.HasPrefix(resolver, "/run/systemd/resolve/") || h.exists(resolver) {
		return nil
	}
	h.Log("this host does not run systemd-resolved, so pods get /etc/resolv.conf")
	kubelet["resolvConf"] = []byte(`"/etc/resolv.conf"`)
	var err error
	file.Data, err = yamldoc.Marshal(kubelet)
	return err
}

var runner = regexp.MustCompile(`ExecStart=(\w+) run `)

var execStart = regexp.MustCompile(`(?m)^\s*ExecStart\s*=`)

// checkKubeletDropins finds one, such as that of kubeadm's package, that would run another kubelet in place of ours.
func (h Host) checkKubeletDropins(m *machine.Machine) error {
	for _, units := range []string{machine.UnitDir, "/usr/lib/systemd/system"} {
		dir := units + "/kubelet.service.d"
		target, _ := h.path(dir)
		entries, _ := os.ReadDir(target) // usually there is none
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			text, _ := h.read(name)
			ours := slices.ContainsFunc(m.AllFiles(), func(f machine.File) bool { return f.Path == name })
			if path.Ext(name) == ".conf" && execStart.Match(text) && !ours {
				return fmt.Errorf("%s would start another kubelet in place of this cluster's; remove it, or the package that it is from", name)
			}
		}
	}
	return nil
}

var containerdFolder = regexp.MustCompile(`^\s*(root|state)\s*=`)

// keepContainerdFolders leaves containerd's data where the host has it, since its images and containers are there.
func (h Host) keepContainerdFolders(file *machine.File) {
	current, _ := h.read(paths.ContainerdConfig) // with none, it uses the defaults
	var kept []byte
	for line := range bytes.Lines(current) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
			break
		}
		if match := containerdFolder.FindSubmatch(line); match != nil && file != nil && !bytes.Contains(file.Data, append([]byte("\n"), match[0]...)) && !bytes.HasPrefix(file.Data, match[0]) {
			kept = append(append(kept, bytes.TrimSpace(line)...), '\n')
		}
	}
	if file != nil {
		file.Data = append(kept, file.Data...)
	}
}
