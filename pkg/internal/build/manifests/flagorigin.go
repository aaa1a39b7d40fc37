package manifests

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// FlagOrigin returns the line of the overlay that gives a program of the control plane, or kube-proxy, the flag with
// this name. It is zero if none does.
func (s *Set) FlagOrigin(program, name string) diag.Position {
	i := indexOf(s.patched, idOf(program))
	if i < 0 {
		return diag.Position{}
	}
	_, pod, err := decodePod(s.patched[i])
	main := staticpod.Main(program, &pod.Spec)
	if err != nil || main == nil {
		return diag.Position{}
	}
	return locateWord(s.patched[i], main, func(word string) bool { return cmdline.Flag(word).Name() == name })
}

// locateWord returns the user's line that wrote a word of a container's command line, or zero if no word matches.
// The holder is the object that has the pod.
func locateWord(holder object.Object, container *corev1.Container, matches func(string) bool) diag.Position {
	_, spec := holder.PodSpec()
	at := spec.Child("containers").Key(fmt.Sprintf("name=%q", container.Name))
	if i := slices.IndexFunc(container.Args, matches); i >= 0 { // these come last, and so count
		return holder.Locate(at.Child("args").Index(i).String())
	}
	if i := slices.IndexFunc(container.Command, matches); i >= 0 {
		return holder.Locate(at.Child("command").Index(i).String())
	}
	return diag.Position{}
}
