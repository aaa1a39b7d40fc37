package nodeconfig

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// podView is the file system that the main container of a pod sees.
type podView struct {
	pod  corev1.PodSpec
	main *corev1.Container
}

// absolute resolves a path as the container's program would.
func (v podView) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", v.main.WorkingDir, name)
}

// mountOf returns the innermost mount that holds a path, and the rest of the path.
func (v podView) mountOf(name string) (found *corev1.VolumeMount, rest string) {
	for i, mount := range v.main.VolumeMounts {
		below, isBelow := strings.CutPrefix(name+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		if isBelow && (found == nil || len(below) < len(rest)) {
			found = &v.main.VolumeMounts[i]
			rest = below
		}
	}
	return found, rest
}

func (v podView) volumeOf(mount *corev1.VolumeMount) corev1.Volume {
	for _, volume := range v.pod.Volumes {
		if volume.Name == mount.Name {
			return volume
		}
	}
	return corev1.Volume{}
}

// onHost returns where a path is on the host, or "" if it is in another kind of volume.
func (v podView) onHost(name string) (onHost string, mounted bool) {
	mount, rest := v.mountOf(name)
	if mount == nil {
		return "", false
	}
	if host := v.volumeOf(mount).HostPath; host != nil {
		return path.Join(host.Path, mount.SubPath, rest), true
	}
	return "", true
}

// comesWithContainer reports whether a path is in the images' directory of CAs, or among the runtime's own mounts.
func comesWithContainer(name string) bool {
	return strings.HasPrefix(name, "/etc/ssl/") || isDevice(name)
}

func isDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/")
}

func (v podView) canWrite(name string) bool {
	if mount, _ := v.mountOf(name); mount != nil {
		return !mount.ReadOnly
	}
	return isDevice(name) || HasWritableRoot(v.main)
}

// HasWritableRoot reports whether a container can write outside its mounts.
func HasWritableRoot(c *corev1.Container) bool {
	security := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	return !ptr.Deref(security.ReadOnlyRootFilesystem, false)
}

// isMountedDir reports whether a path is itself the mount of a directory.
func (v podView) isMountedDir(name string) bool {
	mount, rest := v.mountOf(name)
	if mount == nil || rest != "" || mount.SubPath != "" {
		return false
	}
	volume := v.volumeOf(mount)
	if volume.HostPath == nil {
		return volume.EmptyDir != nil
	}
	kind := ptr.Deref(volume.HostPath.Type, corev1.HostPathUnset)
	return kind == corev1.HostPathDirectory || kind == corev1.HostPathDirectoryOrCreate
}
