package staticpod_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func TestAPathComesFromItsInnermostMount(t *testing.T) {
	onHost := func(dir string) corev1.VolumeSource {
		return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}}
	}
	pod := &corev1.PodSpec{Volumes: []corev1.Volume{
		{Name: "outer", VolumeSource: onHost("/srv/outer")},
		{Name: "inner", VolumeSource: onHost("/srv/inner")},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}}
	container := &corev1.Container{VolumeMounts: []corev1.VolumeMount{
		{Name: "inner", MountPath: "/etc/a/b", SubPath: "part"},
		{Name: "outer", MountPath: "/etc/a/"},
		{Name: "scratch", MountPath: "/etc/a/tmp"},
	}}
	for _, c := range []struct {
		name    string
		want    string
		mounted bool
	}{
		{"/etc/a", "/srv/outer", true},
		{"/etc/a/bb", "/srv/outer/bb", true},
		{"/etc/a/b/file", "/srv/inner/part/file", true},
		{"/etc/a/tmp/file", "", true},
		{"/etc/ab", "", false},
	} {
		mount, mounted := staticpod.MountOf(c.name, container, pod)
		if got := mount.OnHost(); got != c.want || mounted != c.mounted {
			t.Errorf("%s: got %q and %t, want %q and %t", c.name, got, mounted, c.want, c.mounted)
		}
	}
}
