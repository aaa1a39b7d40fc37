package machine

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// A node config does not state the facts below, and cannot start to: any new byte in a pool's config replaces
// that pool's machines. So they are read from the files that have them.

// Contents returns those of a file, a unit or a drop-in, or nil.
func (m *Machine) Contents(name string) []byte {
	for _, file := range m.AllFiles() {
		if file.Path == name {
			return file.Data
		}
	}
	return nil
}

// OSOf returns the OS that a node config is for, or "". read returns the contents of one of its files.
func OSOf(read func(path string) []byte) OSName {
	for _, name := range slices.Sorted(maps.Keys(systems)) {
		for file := range systems[name].Files {
			if file != flannelLink && read(file) != nil { // more than one OS has that
				return name
			}
		}
	}
	return ""
}

// ArchOf returns the architecture that a node config is for, or "". It goes by the kubelet that the machine fetches.
func ArchOf(read func(path string) []byte) string {
	for _, word := range execWords(read(UnitDir + "/kubelet-download.service")) {
		_, rest, found := strings.Cut(word, "/bin/linux/")
		if arch, program := path.Split(rest); found && program == "kubelet" {
			return path.Clean(arch)
		}
	}
	return ""
}

// Registration is what a kubelet tells the API only when its Node is created.
type Registration struct {
	Labels []string
	Taints []corev1.Taint
}

// RegistrationOf returns that of a machine.
func RegistrationOf(m *Machine) Registration {
	var r Registration
	for _, word := range execWords(m.Contents(UnitDir + "/kubelet.service")) {
		if labels, found := strings.CutPrefix(word, "--node-labels="); found {
			r.Labels = append(r.Labels, labels)
		}
	}
	var kubelet struct{ RegisterWithTaints []corev1.Taint }
	_ = yaml.Unmarshal(m.File(paths.KubeletConfig), &kubelet) // a render wrote it
	r.Taints = kubelet.RegisterWithTaints
	return r
}

// execWords returns the words of a unit's ExecStart lines, without undoing any quotes.
func execWords(contents []byte) []string {
	options, _ := unit.DeserializeOptions(strings.NewReader(string(contents))) // a broken unit starts nothing
	var words []string
	for _, option := range options {
		if option.Name == "ExecStart" {
			words = append(words, strings.Fields(option.Value)...)
		}
	}
	return words
}

// TrustFiles returns the starts of the paths at which the OSes get the site's own CAs.
func TrustFiles() []string {
	var prefixes []string
	for _, system := range systems {
		prefixes = append(prefixes, system.TrustDir+"/render-")
	}
	return prefixes
}
