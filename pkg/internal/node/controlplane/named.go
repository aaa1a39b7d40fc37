package controlplane

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Specs returns every pod that the kubelet runs from a file, or that may be started as a bootstrap pod.
func (p Pods) Specs() ([]corev1.PodSpec, error) {
	var specs []corev1.PodSpec
	for _, place := range []Place{Running, Rendered, KnownGood} {
		entries, err := p.Host.ReadDir(string(place))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			// The kubelet reads any other file, whatever its name ends in.
			if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			text, err := p.Host.ReadFile(path.Join(string(place), entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			var pod corev1.Pod
			if yaml.Unmarshal(text, &pod) != nil { // then nothing can run it
				continue
			}
			specs = append(specs, pod.Spec)
			if place != KnownGood {
				continue
			}
			if earlier := p.withCopies(&pod); earlier != nil {
				specs = append(specs, earlier.Spec)
			}
		}
	}
	return specs, nil
}

// NamedFiles is change.NamedFiles on this node.
func (p Pods) NamedFiles(spec *corev1.PodSpec) []string {
	return change.NamedFiles(spec, p.readSettings)
}

const maxSettingsSize = 1 << 20

// readSettings returns nil for what cannot be a program's settings. An audit log, for one, is large and full of paths.
func (p Pods) readSettings(name string) []byte {
	info, err := p.stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() > maxSettingsSize || path.Ext(name) == ".log" {
		return nil
	}
	data, _ := p.Host.ReadFile(name) // if it has gone since, it names nothing
	return data
}

func (p Pods) stat(name string) (fs.FileInfo, error) {
	target, err := p.Host.Resolve(name)
	if err != nil {
		return nil, err
	}
	return os.Stat(target)
}

// missingFiles returns the files that a pod can only read, and that the node lacks.
func (p Pods) missingFiles(spec *corev1.PodSpec) []string {
	return slices.DeleteFunc(p.NamedFiles(spec), func(name string) bool {
		return p.Host.Exists(name) || staticpod.MayCreate(spec, name)
	})
}
