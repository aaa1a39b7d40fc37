package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Machine is one layer of machine settings.
type Machine struct {
	OS         machine.OSName    `json:"os,omitzero" doc:"The operating system, where ubuntu means Ubuntu 24.04. Default: flatcar"`
	Arch       Arch              `json:"arch,omitzero" doc:"The CPU architecture. Default: amd64"`
	Labels     map[string]string `json:"labels,omitzero" doc:"Node labels, in addition to the inherited ones. Most labels under kubernetes.io and k8s.io are refused, since a kubelet may not set them"`
	Taints     []Taint           `json:"taints,omitzero" doc:"Node taints, each key=value:Effect or key:Effect"`
	Files      []File            `json:"files,omitzero" doc:"Files to write on the machine. An item with the path of an inherited file overrides only the keys that it sets. Replacing a built-in file gives a warning"`
	Units      []Unit            `json:"units,omitzero" doc:"systemd units. An item with the name of an inherited unit overrides only the keys that it sets"`
	Kubelet    Kubelet           `json:"kubelet,omitzero" doc:"The kubelet's settings, as keys of a KubeletConfiguration. They are merged with the inherited ones at every depth. The key extraArgs takes flags"`
	Containerd settings.Values   `json:"containerd,omitzero" doc:"containerd's settings, as keys of the CRI plugin's table in version 2 of its config. They are merged with the inherited ones at every depth. A value in quotes is always text"`
	Updates    Updates           `json:"updates,omitzero" doc:"When the machine may reboot into an update of its OS"`
	Kernel     Kernel            `json:"kernel,omitzero" doc:"The kernel's modules, sysctls and command line"`
	Disks      []Disk            `json:"disks,omitzero" doc:"Data disks, which are mounted before the kubelet starts. An item with the mount of an inherited disk overrides only the keys that it sets"`
	Merge      []*Merged         `json:"merge,omitzero" doc:"Raw Ignition configs or cloud-configs, for anything that the other keys cannot set. They add to the inherited ones. A machine gets only those in the format that its OS reads"`

	ShutdownGracePeriod *GracePeriod `json:"shutdownGracePeriod,omitzero" doc:"How long a shutdown waits for the machine's pods to stop, such as 45s. Default: off"`

	Link
	platform.Settings
}

// Arch is a machine's processor, by Go's name for it.
type Arch string

// The architectures.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

func (Arch) Choices() []string { return names(AMD64, ARM64) }

// Layered returns the built-in settings with each layer laid over them in turn.
// Only an absent value inherits; an empty list or map clears what came before.
func Layered(layers ...Machine) Machine {
	m := Machine{OS: machine.Flatcar, Arch: AMD64, Updates: Updates{Window: record.Duration(2 * time.Hour)}}
	for _, top := range layers {
		m = Machine{
			OS:         cmp.Or(top.OS, m.OS),
			Arch:       cmp.Or(top.Arch, m.Arch),
			Labels:     mergeMap(m.Labels, top.Labels, replace),
			Taints:     replaceList(m.Taints, top.Taints),
			Files:      mergeList(m.Files, top.Files, func(f File) string { return f.Path }, File.with),
			Units:      mergeList(m.Units, top.Units, func(u Unit) string { return u.Name }, Unit.with),
			Kubelet:    m.Kubelet.with(top.Kubelet),
			Containerd: m.Containerd.With(top.Containerd),
			Updates:    m.Updates.with(top.Updates),
			Kernel:     m.Kernel.with(top.Kernel),
			Disks:      mergeList(m.Disks, top.Disks, func(d Disk) string { return d.Mount }, Disk.with),
			Merge:      appendMerged(m.Merge, top.Merge),
			Link:       m.withLink(top.Link),
			Settings:   m.With(top.Settings),

			ShutdownGracePeriod: cmp.Or(top.ShutdownGracePeriod, m.ShutdownGracePeriod),
		}
	}
	return m
}

func replace[T any](_, top T) T { return top }

func replaceList[T any](base, top []T) []T {
	if top == nil {
		return base
	}
	return top
}

func mergeMap[M ~map[string]V, V any](base, top M, merge func(base, top V) V) M {
	if top == nil {
		return base
	}
	if len(top) == 0 || len(base) == 0 {
		return top
	}
	merged := maps.Clone(base)
	for key, value := range top {
		if below, ok := base[key]; ok {
			value = merge(below, value)
		}
		merged[key] = value
	}
	return merged
}

func mergeList[T any](base, top []T, key func(T) string, merge func(base, top T) T) []T {
	if len(top) == 0 {
		return replaceList(base, top)
	}
	merged := slices.Clone(base)
	index := map[string]int{}
	for i, item := range base {
		index[key(item)] = i
	}
	for _, item := range top {
		if i, ok := index[key(item)]; ok {
			merged[i] = merge(merged[i], item)
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}

func (m Machine) check(r diag.Report) {
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		r.At("labels", key).Add(checkLabel(key, m.Labels[key]))
	}
	checkUnique(r.At("taints"), m.Taints, Taint.identity)
	checkUnique(r.At("files"), m.Files, func(f File) string { return f.Path })
	checkUnique(r.At("units"), m.Units, func(u Unit) string { return u.Name })
	for _, f := range m.Files {
		f.check(f.Source)
	}
	for _, u := range m.Units {
		u.check(u.Source)
	}
	checkUnique(r.At("disks"), m.Disks, func(d Disk) string { return d.Mount })
	for _, d := range m.Disks {
		d.check(d.Source)
	}
	for _, merged := range m.Merge {
		merged.check()
	}
	m.Kernel.check(r.At("kernel"))
	m.Kubelet.check(r.At("kubelet"))
	m.Updates.check(r.At("updates"))
	checkContainerd(r.At("containerd"), m.Containerd)
}
