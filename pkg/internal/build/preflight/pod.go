package preflight

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/build/nodeconfig"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const (
	hostsFile = "/etc/hosts"
	hosts     = "127.0.0.1 localhost\n"
)

// programOf returns a pod's main container as a kubelet would start it, on a node with the files of a model.
func programOf(name string, pod corev1.PodSpec, node record.Node, model *machine.Machine) trial.Program {
	container := staticpod.Main(name, &pod)
	p := trial.Program{Name: name, Files: map[string][]byte{hostsFile: []byte(hosts)}}
	variables := map[string]string{}
	for _, env := range container.Env {
		variables[env.Name] = valueOf(env, node, variables)
		p.Env = append(p.Env, env.Name+"="+variables[env.Name])
	}
	for i, arg := range staticpod.CommandLine(container) {
		if i > 0 || len(container.Command) == 0 {
			p.Args = append(p.Args, expand(arg, variables))
		}
	}
	if nodeconfig.HasWritableRoot(container) {
		p.Writable = []string{"/"}
	}
	for _, mount := range container.VolumeMounts {
		isMounted := func(v corev1.Volume) bool { return v.Name == mount.Name }
		if i := slices.IndexFunc(pod.Volumes, isMounted); i >= 0 {
			addMount(&p, mount, pod.Volumes[i].HostPath, model)
		}
	}
	return p
}

func valueOf(env corev1.EnvVar, node record.Node, earlier map[string]string) string {
	if env.ValueFrom == nil || env.ValueFrom.FieldRef == nil {
		return expand(env.Value, earlier)
	}
	if strings.HasPrefix(env.ValueFrom.FieldRef.FieldPath, "status.") { // each of those is an address
		return node.Addresses[0].String()
	}
	return node.Name
}

var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// expand replaces $(NAME) and $$ as a kubelet does, which leaves an unknown name as it is.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := variables[match[len("$("):len(match)-len(")")]]; known {
			return value
		}
		return match
	})
}

// addMount gives a program the machine's files in a volume. Any volume that is not from the host is empty.
func addMount(p *trial.Program, mount corev1.VolumeMount, host *corev1.HostPathVolumeSource, model *machine.Machine) {
	target := path.Join("/", mount.MountPath)
	if host != nil {
		source := path.Join(host.Path, mount.SubPath)
		for _, file := range model.Files {
			if paths.IsAtOrBelow(file.Path, source) && !file.IsLink() {
				p.Files[path.Join(target, strings.TrimPrefix(file.Path, source))] = file.Data
			}
		}
	}
	_, isFile := p.Files[target]
	switch {
	case isFile || host != nil && !mayBeDir(host.Type):
	case mount.ReadOnly:
		p.Dirs = append(p.Dirs, target)
	default:
		p.Writable = append(p.Writable, target)
	}
}

func mayBeDir(kind *corev1.HostPathType) bool {
	return kind == nil || *kind == corev1.HostPathUnset || strings.HasPrefix(string(*kind), "Directory")
}

// probesOf returns the requests that a kubelet makes of a container.
func probesOf(c *corev1.Container) []trial.Probe {
	var probes []trial.Probe
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe} {
		if probe == nil || probe.HTTPGet == nil {
			continue
		}
		get := probe.HTTPGet
		scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
		port := get.Port.IntValue()
		for _, named := range c.Ports {
			if named.Name != "" && named.Name == get.Port.StrVal {
				port = int(named.ContainerPort)
			}
		}
		address := net.JoinHostPort(cmp.Or(get.Host, "127.0.0.1"), strconv.Itoa(port))
		probes = append(probes, trial.Probe{URL: fmt.Sprintf("%s://%s%s", scheme, address, get.Path)})
	}
	return slices.Compact(probes)
}
