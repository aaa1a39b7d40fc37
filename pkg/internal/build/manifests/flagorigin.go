package manifests

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// FlagOrigin returns the line of the overlay that gives a program of the control plane, or kube-proxy, the flag with
// this name. It is zero if none does.
func (s *Set) FlagOrigin(program, name string) diag.Position {
	id := daemonSet(program)
	spec := "spec.template.spec"
	if program == staticpod.Etcd {
		id = object.ID{Kind: "Pod", Namespace: systemNamespace, Name: program}
		spec = "spec"
	}
	i := indexOf(s.patched, id)
	if i < 0 || s.patched[i].Origin == (diag.Position{}) {
		return diag.Position{}
	}
	_, pod, err := decodePod(s.patched[i])
	main := staticpod.Main(program, &pod.Spec)
	if err != nil || main == nil {
		return diag.Position{}
	}
	isFlag := func(arg string) bool { return cmdline.Flag(arg).Name() == name }
	field := fmt.Sprintf("command[%d]", slices.IndexFunc(main.Command, isFlag))
	if inArgs := slices.IndexFunc(main.Args, isFlag); inArgs >= 0 {
		field = fmt.Sprintf("args[%d]", inArgs)
	} else if !slices.ContainsFunc(main.Command, isFlag) {
		return diag.Position{}
	}
	return s.patched[i].Locate(fmt.Sprintf("%s.containers[name=%q].%s", spec, program, field))
}
