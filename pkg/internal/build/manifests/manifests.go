// Package manifests builds the Kubernetes objects of a cluster: manifests/, addons/ and the control plane's pods.
//
// The objects pass through these steps in order: templates, built-in overlays, extraArgs, the user's pod network,
// the user's overlays, the image mirror, and the checks. No step sees a secret of the cluster's.
package manifests

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/build/apicheck"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Inputs are the user's directories and files, in the config's order.
type Inputs struct {
	Overlays        []*overlay.Dir
	Network, Addons []Source
}

func (in Inputs) isEmpty() bool { return len(in.Addons)+len(in.Overlays)+len(in.Network) == 0 }

// Source is a directory of objects, or one file in that directory.
type Source struct {
	Dir  *overlay.Dir
	File string // empty for the whole directory
	// Index is its place in the config's list.
	Index int
}

// Set is the objects of a cluster, but for those that hold its secrets. It does not change once it is built.
type Set struct {
	// Objects go to manifests/, and Addons to addons/.
	Objects, Addons []object.Object
	// Pods are the control plane's pods by program, from which each node's static pods are made.
	Pods map[string]corev1.PodTemplateSpec
	// ImageSources has, for each image that was moved to the mirror, its original name.
	ImageSources map[string]string
	// MentionedImages are named outside a pod's image fields, and so were not moved.
	MentionedImages []string

	// config is the top of the config's file.
	config   diag.Position
	warnings diag.Diagnostics
	// network names the objects of the pod network, which an apply does not prune unasked.
	network []string
	// patched are the objects as the overlays left them, with the static pods still among them.
	patched []object.Object
	// lacksAddons is true if one did not load, and so what seems to be missing may be in that one.
	lacksAddons bool
}

// Build returns the objects, and what is wrong with the inputs. If anything is, the Set lacks the parts that
// depend on it, and is good only for further checks. Warnings about the config itself go to its Source.
func Build(c *cluster.Cluster, in Inputs) (*Set, diag.Diagnostics, error) {
	s := &Set{ImageSources: map[string]string{}, config: c.Config.Source.Position()}
	if !in.isEmpty() {
		apicheck.Prepare()
	}
	var diagnostics diag.Diagnostics
	steps := []func(*cluster.Cluster, Inputs) error{
		s.buildObjects, s.buildAddons, s.checkTogether, s.checkRecordSize, s.checkPublished, s.checkOwnNetwork,
	}
	for _, step := range steps {
		err := step(c, in)
		found, isBadInput := diag.As(err)
		if err != nil && !isBadInput {
			return nil, nil, err
		}
		diagnostics = append(diagnostics, found...)
	}
	return s, diagnostics, nil
}

func (s *Set) buildObjects(c *cluster.Cluster, in Inputs) error {
	objects, err := builtinObjects(c)
	if err != nil {
		return err
	}
	builtinPods, err := addExtraArgs(objects, c)
	if err != nil {
		return err
	}
	bySource, found, err := load(in.Network)
	if err := cmp.Or(err, found.Err()); err != nil {
		return err
	}
	network := slices.Concat(bySource...)
	s.network = networkNames(objects, network)
	objects = append(objects, network...)
	if diagnostics := duplicates(objects); len(diagnostics) > 0 {
		return diagnostics
	}
	for i, dir := range in.Overlays {
		objects, err = overlay.Apply(objects, dir)
		if err != nil {
			return err
		}
		if err := checkPodsKept(objects, builtinPods, c, c.Config.Source.At("overlays").Index(i)); err != nil {
			return err
		}
	}
	s.dropExportedFields(objects)
	s.mirror(objects, c.Config.Images.Mirror)
	if diagnostics := append(object.Check(objects), checkTolerations(objects, c)...); len(diagnostics) > 0 {
		return diagnostics
	}
	if err := addConfigHashes(objects, c.Config); err != nil {
		return err
	}
	s.patched = slices.Clone(objects)
	objects, pods, err := takePods(objects, builtinPods, c)
	if err != nil {
		return err
	}
	s.Objects = objects
	s.Pods = pods
	return nil
}

// checkTogether checks what shows only across the directories of the output: an add-on that repeats another
// object, or that is of a kind which the pod network defines.
func (s *Set) checkTogether(c *cluster.Cluster, in Inputs) error {
	if in.isEmpty() {
		return nil // all are the renderer's own
	}
	own, err := s.clusterObjects(c, secrets.Placeholders(nil))
	if err != nil {
		return err
	}
	all := slices.Concat(own, s.Objects, s.Addons)
	return slices.Concat(
		object.Check(all), object.CheckWhole(all, c.Config.Etcd.MaxObject()), s.checkForServer(c, all),
	).Err()
}

// maxLoading bounds the memory on a machine with many cores, since kustomize takes some 30 times a source's size.
const maxLoading = 3

// load returns the objects of each source, and the diagnostics of all of them.
func load(sources []Source) ([][]object.Object, diag.Diagnostics, error) {
	type loaded struct {
		objects []object.Object
		found   diag.Diagnostics
	}
	slots := make(chan struct{}, maxLoading)
	results, err := parallel.Map(sources, func(source Source) (loaded, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		objects, err := source.load()
		if found, isBadInput := diag.As(err); isBadInput {
			return loaded{objects, found}, nil
		}
		return loaded{objects: objects}, err
	})
	var objects [][]object.Object
	var diagnostics diag.Diagnostics
	for _, r := range results {
		objects = append(objects, r.objects)
		diagnostics = append(diagnostics, r.found...)
	}
	return objects, diagnostics, err
}

func (s Source) load() ([]object.Object, error) {
	if s.File != "" {
		return overlay.LoadFile(s.Dir, s.File)
	}
	return overlay.Load(s.Dir)
}

// networkNames returns the IDs of the built-in objects that belong to the pod network, and of the user's.
func networkNames(builtin, users []object.Object) []string {
	var names []string
	for _, o := range builtin {
		if name := strings.TrimPrefix(o.ID().Name, "render:"); name == "flannel" || name == "kube-proxy" {
			names = append(names, o.ID().String())
		}
	}
	for _, o := range users {
		names = append(names, o.ID().String())
	}
	return names
}

// duplicates reports a user's object that has the name of an earlier one.
func duplicates(objects []object.Object) diag.Diagnostics {
	var diagnostics diag.Diagnostics
	seen := map[object.ID]bool{}
	for _, o := range objects {
		if seen[o.ID()] {
			found := o.Origin.Errorf("%s is already part of the cluster; change it with an overlay", o.ID())
			diagnostics = append(diagnostics, found...)
		}
		seen[o.ID()] = true
	}
	return diagnostics
}

// mirror moves the objects' images to the mirror, in place, and notes where each came from.
func (s *Set) mirror(objects []object.Object, mirror config.Mirror) {
	if mirror == "" {
		return
	}
	for i, o := range objects {
		objects[i] = o.MapImages(func(source string) string {
			name := mirror.Of(source)
			if name != source {
				s.ImageSources[name] = source
			}
			return name
		})
	}
}

// Images returns each image that an object or a pod names, as often as it is named.
func (s *Set) Images() []string {
	var names []string
	for _, o := range slices.Concat(s.Objects, s.Addons) {
		names = append(names, o.Images()...)
	}
	for _, pod := range s.Pods {
		for _, container := range staticpod.Containers(&pod.Spec) {
			names = append(names, container.Image)
		}
	}
	return names
}

func indexOf(objects []object.Object, id object.ID) int {
	return slices.IndexFunc(objects, func(o object.Object) bool { return o.ID() == id })
}
