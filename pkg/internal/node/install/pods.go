package install

import (
	"bytes"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
)

// stillNamed returns those of the paths that the config has lost which have to stay, since a pod may name them.
//
// Most nodes have all their pods on disk, so the pods as they are after this installation decide. On a self-hosted
// node only the guard sees them all: there a file stays if any pod has named it, until the guard removes it.
func (in Installer) stillNamed(p plan, m *machine.Machine, lost []string) ([]string, error) {
	pods := controlplane.Pods{Host: in.Host}
	specs, err := pods.Specs()
	if err != nil {
		return nil, err
	}
	var named []string
	if p.node.Hosting == record.SelfHosted {
		named = slices.Clone(p.held.journal.Retired)
		for _, spec := range specs {
			named = append(named, pods.NamedFiles(&spec)...)
		}
	}
	// The pods of the host's present config give way to those of the new one.
	for _, name := range p.held.all() {
		if isPod(name) {
			outgoing := parsePod(in.readHeld(p.held, name))
			specs = slices.DeleteFunc(specs, func(s corev1.PodSpec) bool { return reflect.DeepEqual(s, outgoing) })
		}
	}
	for _, f := range m.Files {
		if isPod(f.Path) {
			specs = append(specs, parsePod(f.Data))
		}
	}
	readAfter := func(name string) []byte {
		if f := find(m, name); f != nil {
			return f.Data
		}
		return in.readHeld(p.held, name)
	}
	for _, spec := range specs {
		named = append(named, change.NamedFiles(&spec, readAfter)...)
	}
	return slices.DeleteFunc(slices.Clone(lost), func(name string) bool {
		becomesDir := slices.ContainsFunc(p.wanted, func(other string) bool { return isAbove(other)(name) })
		return !slices.Contains(named, name) || isPod(name) || becomesDir
	}), nil
}

// parsePod returns an empty pod for a file that nothing could run.
func parsePod(text []byte) corev1.PodSpec {
	var pod corev1.Pod
	if yaml.Unmarshal(text, &pod) != nil {
		return corev1.PodSpec{}
	}
	return pod.Spec
}

// planRestarts notes in a plan the pods that restart. It returns the programs that the guard has to restart,
// since they would go on with the old contents of a file. No program has read a file that is new.
func (in Installer) planRestarts(p *plan, m *machine.Machine) []string {
	var outdated []string
	newPods := map[string]bool{}
	for _, s := range p.steps {
		if s.kind != writeFile {
			continue
		}
		current, err := in.Host.ReadFile(s.name)
		existed := err == nil || slices.Contains(p.held.inventory, s.name)
		switch {
		case err == nil && bytes.Equal(current, s.entry.Data): // only its mode changes
		case path.Dir(s.name) == paths.StaticPods:
			newPods[strings.TrimSuffix(path.Base(s.name), path.Ext(s.name))] = true
		case existed && !p.held.isFirst():
			outdated = append(outdated, s.name)
		}
	}

	hasGuard := p.node.Hosting != "" || p.node.Etcd
	var restarts []string
	for _, pod := range change.PodsToRestart(m, outdated) {
		switch {
		case newPods[pod]: // the kubelet restarts it
		case hasGuard && (pod == staticpod.Etcd || slices.Contains(staticpod.Plane, pod)):
			restarts = append(restarts, pod)
		default:
			in.Log("the static pod %s names a file that changes; restart it", pod)
		}
	}
	p.pods = union(slices.Collect(maps.Keys(newPods)), restarts)
	return restarts
}
