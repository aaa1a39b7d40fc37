package nodeconfig

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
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

func (v podView) mountOf(name string) (mount staticpod.Mount, mounted bool) {
	return staticpod.MountOf(name, v.main, &v.pod)
}

// onHost returns where a path is on the host, or "" if it is in another kind of volume.
func (v podView) onHost(name string) (onHost string, mounted bool) {
	mount, mounted := v.mountOf(name)
	return mount.OnHost(), mounted
}

// comesWithContainer reports whether a path is in the images' directory of CAs, or among the runtime's own mounts.
func comesWithContainer(name string) bool {
	return strings.HasPrefix(name, "/etc/ssl/") || isDevice(name)
}

func isDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/")
}

func (v podView) canWrite(name string) bool {
	if mount, mounted := v.mountOf(name); mounted {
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
	mount, mounted := v.mountOf(name)
	if !mounted || mount.Rest != "" || mount.SubPath != "" {
		return false
	}
	volume := mount.Volume
	if volume.HostPath == nil {
		return volume.EmptyDir != nil
	}
	kind := ptr.Deref(volume.HostPath.Type, corev1.HostPathUnset)
	return kind == corev1.HostPathDirectory || kind == corev1.HostPathDirectoryOrCreate
}
