package staticpod

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mount is where a path in a container comes from.
type Mount struct {
	corev1.VolumeMount

	Volume corev1.Volume
	// Rest is the part of the path below the mount.
	Rest string
}

// MountOf returns the innermost mount that holds an absolute path.
func MountOf(name string, container *corev1.Container, pod *corev1.PodSpec) (innermost Mount, found bool) {
	for _, mount := range container.VolumeMounts {
		rest, isBelow := strings.CutPrefix(name+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		if isBelow && (!found || len(rest) < len(innermost.Rest)) {
			innermost = Mount{VolumeMount: mount, Volume: volumeNamed(mount.Name, pod), Rest: rest}
			found = true
		}
	}
	return innermost, found
}

// OnHost returns where the path is on the host, or "" if it is in no volume of the host's.
func (m Mount) OnHost() string {
	if m.Volume.HostPath == nil {
		return ""
	}
	return path.Join(m.Volume.HostPath.Path, m.SubPath, m.Rest)
}

func volumeNamed(name string, pod *corev1.PodSpec) corev1.Volume {
	for _, volume := range pod.Volumes {
		if volume.Name == name {
			return volume
		}
	}
	return corev1.Volume{}
}
