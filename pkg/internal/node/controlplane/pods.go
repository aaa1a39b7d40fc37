package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Place is one of the directories in which a node keeps pod files.
type Place string

const (
	// Rendered has the bootstrap pods of the config that was last installed.
	Rendered Place = paths.RenderedPods
	// KnownGood has the bootstrap pods of the last revisions that worked on this node.
	KnownGood Place = paths.KnownGoodPods
	// Running has the pods that the kubelet runs: static pods, and any bootstrap pods that are started.
	Running Place = paths.StaticPods
)

// File returns the path of a pod's file in this place.
func (p Place) File(pod string) string { return path.Join(string(p), staticpod.FileName(pod)) }

// Pods are the pod files of one node, by the pod's name, such as etcd or bootstrap-kube-apiserver.
// They need no API. A file is replaced in one rename, so the kubelet never reads half a pod.
type Pods struct{ Host host.Host }

// Names lists the pods in one place. A worker has none, and may lack the directory.
func (p Pods) Names(place Place) ([]string, error) {
	anyFile, err := p.Host.Path(place.File("any"))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Dir(anyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name, isPod := strings.CutSuffix(entry.Name(), staticpod.FileName(""))
		ignored := entry.IsDir() || strings.HasPrefix(name, ".") // as by the kubelet
		if isPod && !ignored {
			names = append(names, name)
		}
	}
	return names, nil
}

// Has reports whether a pod is in a place.
func (p Pods) Has(place Place, pod string) bool { return p.Host.Exists(place.File(pod)) }

// Read returns a pod's file. The error is fs.ErrNotExist if the pod is not in that place.
func (p Pods) Read(place Place, pod string) ([]byte, error) { return p.Host.ReadFile(place.File(pod)) }

func (p Pods) parse(place Place, pod string) (*corev1.Pod, error) {
	text, err := p.Read(place, pod)
	if err != nil {
		return nil, err
	}
	return parsePod(text)
}

func parsePod(text []byte) (*corev1.Pod, error) {
	var pod corev1.Pod
	if err := yaml.Unmarshal(text, &pod); err != nil {
		return nil, fmt.Errorf("reading a bootstrap pod: %w", err)
	}
	if pod.Kind != "Pod" {
		return nil, errors.New("reading a bootstrap pod: the file holds no Pod")
	}
	return &pod, nil
}

// saveKnownGood reports whether the file changed.
func (p Pods) saveKnownGood(pod *corev1.Pod) (changed bool, err error) {
	files, err := staticpod.Files(pod)
	if err != nil {
		return false, err
	}
	data := files[staticpod.FileName(pod.Name)].Data
	if p.holds(KnownGood, pod.Name, data) {
		return false, nil
	}
	err = p.Host.WriteFile(KnownGood.File(pod.Name), data, podMode)
	return err == nil, err
}

const podMode = 0o600

func (p Pods) holds(place Place, pod string, data []byte) bool {
	present, err := p.Read(place, pod)
	return err == nil && bytes.Equal(present, data)
}
