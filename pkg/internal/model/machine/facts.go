package machine

import (
	"bytes"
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
	if !strings.HasPrefix(name, UnitDir+"/") {
		return m.File(name)
	}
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

// OSRelease is where a host says which OS it runs.
const OSRelease = "/etc/os-release"

// HostOS reads the text of OSRelease, and returns the OS if that takes only its own config. Any other,
// Ubuntu included, takes each config whose programs it has.
func HostOS(text []byte) OSName {
	release := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		release[key] = strings.Trim(value, `"'`)
	}
	switch {
	case release["ID"] == "flatcar":
		return Flatcar
	case release["ID"] == "fedora" && release["VARIANT_ID"] == "coreos":
		return FedoraCoreOS
	}
	return ""
}

// ArchOf returns the architecture that a node config is for, or "". It goes by the kubelet that the machine fetches.
func ArchOf(read func(path string) []byte) string {
	for _, word := range execWords(read(KubeletDownloadUnit)) {
		_, rest, found := strings.Cut(word, "/bin/linux/")
		if arch, program := path.Split(rest); found && program == "kubelet" {
			return path.Clean(arch)
		}
	}
	return ""
}

// Registration is what a kubelet tells the API only when its Node is created.
type Registration struct {
	// Labels are each key=value.
	Labels []string
	Taints []corev1.Taint
}

// The paths of the units that fetch and run the kubelet.
const (
	KubeletDownloadUnit = UnitDir + "/kubelet-download.service"
	KubeletUnit         = UnitDir + "/kubelet.service"
)

// LabelsFlag starts each argument of the kubelet that has labels.
const LabelsFlag = "--node-labels="

// RegistrationOf returns that of a node config. read returns the contents of one of its files.
func RegistrationOf(read func(path string) []byte) Registration {
	return Registration{Labels: LabelsIn(read(KubeletUnit)), Taints: TaintsIn(read(paths.KubeletConfig))}
}

// LabelsIn returns the labels in the kubelet's unit, each as key=value.
func LabelsIn(kubeletUnit []byte) []string {
	var all []string
	for _, word := range execWords(kubeletUnit) {
		if labels, found := strings.CutPrefix(word, LabelsFlag); found && labels != "" {
			all = append(all, strings.Split(labels, ",")...)
		}
	}
	return all
}

// TaintsKey is the setting of the kubelet that has taints.
const TaintsKey = "registerWithTaints"

// TaintsIn returns the taints in the kubelet's config.
func TaintsIn(kubeletConfig []byte) []corev1.Taint {
	if !bytes.Contains(kubeletConfig, []byte(TaintsKey)) { // most have none, and a diff asks for each machine's
		return nil
	}
	var kubelet struct{ RegisterWithTaints []corev1.Taint }
	_ = yaml.Unmarshal(kubeletConfig, &kubelet) // a damaged one registers nothing
	return kubelet.RegisterWithTaints
}

// Renderer is how a machine runs this program.
type Renderer struct {
	// Program is the path of the binary that its units run.
	Program string
	// Runner is docker or podman, and Image is where that finds the binary.
	Runner, Image string
}

// RendererOf returns that of a node config. It is empty for a worker, which runs none.
func RendererOf(read func(path string) []byte) Renderer {
	words := execWords(read(UnitDir + "/render-extract.service"))
	command := slices.Index(words, "extract")
	target := slices.Index(words, "--to")
	volume := slices.Index(words, "--volume")
	if command < 1 || target < 0 || volume < 0 || max(target, volume) == len(words)-1 {
		return Renderer{}
	}
	bin, _, _ := strings.Cut(words[volume+1], ":")
	return Renderer{Program: path.Join(bin, path.Base(words[target+1])), Runner: words[0], Image: words[command-1]}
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
