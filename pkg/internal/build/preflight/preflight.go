// Package preflight makes the trials in which the real programs validate a config, and turns their verdicts into
// errors at the config's lines. It runs nothing itself.
//
// A program gets the flags and files that a machine would, with keys that are made for the trial. Where it would need
// something outside the sandbox, the Summary says what was left out.
package preflight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/manifests"
	"github.com/renderer/renderer/pkg/internal/build/nodeconfig"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// Preflight is the trials of one config. Their results go to Summarize, once.
type Preflight struct {
	// Trials has one for the first control-plane node, the kubelets, kube-proxy and the objects, and one for each
	// other control-plane node that has different files.
	Trials []trial.Trial

	nodeconfig.Inputs
	set      *manifests.Set
	binaries map[string]trial.Binary
	keys     *secrets.Bundle
	// subjects has an item for each program of each trial.
	subjects [][]subject
	objects  []object.Object

	// These become the Summary, with the errors that go to the config's Source.
	checked, skipped []string
	errors           diag.Diagnostics
}

// subject is a program of a trial, and where its flags and settings come from.
type subject struct {
	trial.Program
	// machines are those that would run it just so. kube-proxy has none.
	machines []cluster.Machine
	// source is where an error goes that no suspect explains, and origins has the place of each suspect.
	source  diag.Report
	origins []origin
}

// Minors returns by name the programs that a preflight can use, each with the minor version that it has to be of.
// An external etcd's is not known, so that is empty.
func Minors(in nodeconfig.Inputs) map[string]string {
	minors := map[string]string{staticpod.Etcd: ""}
	if parts := strings.Split(string(change.EtcdVersionOf(in.Pods[staticpod.Etcd].Spec)), "."); len(parts) > 1 {
		minors[staticpod.Etcd] = parts[0] + "." + parts[1]
	}
	for _, name := range append([]string{trial.Kubelet, trial.KubeProxy}, staticpod.Plane...) {
		minors[name] = in.Cluster.Config.Kubernetes.MinorName()
	}
	return minors
}

// New makes throwaway keys, and the trials for those programs that there are binaries of.
func New(in nodeconfig.Inputs, set *manifests.Set, binaries map[string]trial.Binary) (*Preflight, error) {
	p := &Preflight{Inputs: in, set: set, binaries: binaries, objects: slices.Concat(set.Objects, set.Addons)}
	superuser := pki.Admin(record.Record{})
	superuser.Name = "superuser"
	issuer := pki.Issuer{Algorithm: in.Cluster.KeyAlgorithm, Lifetime: 24 * time.Hour, Now: time.Now()}
	update, err := secrets.Stored{}.Fill(append(pki.Leaves(in.Cluster.Record), superuser), issuer)
	if err != nil {
		return nil, err
	}
	p.keys = update.Bundle
	for i, group := range p.controlPlaneGroups() {
		t, subjects, err := p.controlPlane(group)
		if err != nil {
			return nil, err
		}
		t.Admin = p.admin(superuser)
		if i == 0 {
			subjects, err = p.addRest(&t, subjects)
		}
		if err != nil {
			return nil, err
		}
		p.add(t, subjects)
	}
	return p, nil
}

func (p *Preflight) admin(superuser pki.Leaf) trial.Admin {
	cert, key := p.keys.Leaf(superuser)
	return trial.Admin{
		Server: fmt.Sprintf("https://localhost:%d", record.APIServerPort),
		CA:     p.keys.Trusted(pki.KubernetesCA.Cert()).Data,
		Cert:   cert.Data,
		Key:    key.Data,
	}
}

// addRest adds what one trial is enough for.
func (p *Preflight) addRest(t *trial.Trial, subjects []subject) ([]subject, error) {
	kubelets, err := p.kubelets()
	if err != nil {
		return nil, err
	}
	proxies, err := p.kubeProxy()
	if err != nil {
		return nil, err
	}
	for _, o := range p.objects {
		text, err := o.Unstructured().MarshalJSON()
		if err != nil {
			return nil, err
		}
		t.Objects = append(t.Objects, text)
	}
	return slices.Concat(subjects, kubelets, proxies), nil
}

// add leaves out the programs that have no binary, and those that need one of them.
func (p *Preflight) add(t trial.Trial, all []subject) {
	lacks := map[string]string{}
	var subjects []subject
	for _, s := range all {
		s.Binary = p.binaries[s.Name].Path
		lacks[s.Name] = lacks[s.Needs]
		if s.Binary == "" {
			lacks[s.Name] = s.Name
		}
		if lacks[s.Name] != "" {
			p.unchecked("%s: the directory has no %s", s.Name, lacks[s.Name])
			continue
		}
		subjects = append(subjects, s)
		t.Programs = append(t.Programs, s.Program)
	}
	p.Trials = append(p.Trials, t)
	p.subjects = append(p.subjects, subjects)
}

func (p *Preflight) unchecked(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if !slices.Contains(p.skipped, line) {
		p.skipped = append(p.skipped, line)
	}
}

// grouped returns the machines that have the same key together, in the order of their first.
func grouped(machines []cluster.Machine, keyOf func(cluster.Machine) string) [][]cluster.Machine {
	var groups [][]cluster.Machine
	places := map[string]int{}
	for _, m := range machines {
		key := keyOf(m)
		if _, found := places[key]; !found {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], m)
	}
	return groups
}
