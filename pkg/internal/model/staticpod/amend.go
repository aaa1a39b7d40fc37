package staticpod

import (
	"fmt"
	"net/netip"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// Readdress moves a bootstrap API server to its node's present address, and reports whether it had another.
// Only a flag whose whole value is the old address changes: a URL with it may mean some other server.
func Readdress(spec *corev1.PodSpec, address netip.Addr) bool {
	main := Main(APIServer, spec)
	if main == nil {
		return false
	}
	var old string
	for _, arg := range main.Command {
		if flag := cmdline.Flag(arg); flag.Name() == "bind-address" {
			old = flag.Value()
		}
	}
	if old == "" || old == address.String() {
		return false
	}
	for i, arg := range main.Command {
		if name, value, _ := strings.Cut(arg, "="); value == old {
			main.Command[i] = name + "=" + address.String()
		}
	}
	return true
}

// Substitute has a pod's containers find the host's file substitute wherever they would find the host's file original.
func Substitute(spec *corev1.PodSpec, original, substitute string) {
	volume := corev1.Volume{Name: fmt.Sprintf("substitute-%d", len(spec.Volumes))}
	volume.HostPath = &corev1.HostPathVolumeSource{Path: substitute, Type: new(corev1.HostPathFile)}
	for _, c := range Containers(spec) {
		var mounts []corev1.VolumeMount
		for _, mount := range c.VolumeMounts {
			rest, shows := below(spec, mount, original)
			if !shows || rest != "" { // a mount of the file itself is replaced
				mounts = append(mounts, mount)
			}
			if shows {
				target := path.Join(mount.MountPath, rest)
				mounts = append(mounts, corev1.VolumeMount{Name: volume.Name, MountPath: target, ReadOnly: true})
			}
		}
		c.VolumeMounts = mounts
	}
	spec.Volumes = append(spec.Volumes, volume)
}

// MayCreate reports whether a pod can write to a path on the host, so that nothing has to be there at its start.
func MayCreate(spec *corev1.PodSpec, name string) bool {
	for _, c := range Containers(spec) {
		for _, mount := range c.VolumeMounts {
			if _, shows := below(spec, mount, name); shows && !mount.ReadOnly {
				return true
			}
		}
	}
	return false
}

// below reports whether a mount shows a path of the host, and what follows the mount's own path if so.
func below(spec *corev1.PodSpec, mount corev1.VolumeMount, name string) (rest string, shows bool) {
	for _, volume := range spec.Volumes {
		if volume.Name == mount.Name && volume.HostPath != nil {
			source := strings.TrimSuffix(path.Join(volume.HostPath.Path, mount.SubPath), "/")
			return strings.TrimPrefix(name, source), strings.HasPrefix(name+"/", source+"/")
		}
	}
	return "", false
}
