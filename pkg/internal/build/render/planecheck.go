package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func checkPlaneKept(objects []object.Object, before pods, overlay diag.Report) error {
	var diagnostics diag.Diagnostics
	for _, p := range programs {
		if _, runs := before[p.name]; runs && indexOf(objects, p.id) < 0 {
			diagnostics = append(diagnostics, overlay.Position().Errorf("%s: this overlay removes or renames %s, which the cluster needs under that name", overlay.Path(), p.id)...)
		}
	}
	return diagnostics.Err()
}

// problems lists what overlays did to a pod that would keep it from running.
func (p program) problems(before, after corev1.PodSpec, cfg *config.Config) []string {
	was, is := staticpod.Main(p.name, &before), staticpod.Main(p.name, &after)
	if is == nil {
		return []string{"the container " + p.name + " is gone"}
	}
	problems := slices.Concat(p.flagProblems(flagValues(was), flagValues(is)), conflicts(flagValues(is)), strayWords(was, is))
	for _, arg := range staticpod.CommandLine(is) {
		if !strings.HasPrefix(arg, "--") || strings.Contains(arg, "$(") || slices.Contains(staticpod.CommandLine(was), arg) {
			continue
		}
		if line := staticpod.CommandLine(is); !strings.Contains(arg, "=") { // here a value may follow as a word of its own
			if next := slices.Index(line, arg) + 1; next < len(line) && !strings.HasPrefix(line[next], "-") {
				arg += "=" + line[next]
			}
		}
		for _, err := range cfg.Kubernetes.Options(p.name).CheckFlag(arg) {
			if err = cfg.Waivable(err); err != nil {
				problems = append(problems, err.Error())
			}
		}
	}
	if !after.HostNetwork {
		problems = append(problems, "hostNetwork must stay on, since this runs before the pod network")
	}
	for _, mount := range was.VolumeMounts {
		mounted := slices.ContainsFunc(is.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath })
		if !mounted {
			problems = append(problems, "nothing is mounted at "+mount.MountPath+" any more; add to a list with a path that ends in /-")
		}
	}
	for _, c := range staticpod.Containers(&after) {
		for _, mount := range c.VolumeMounts {
			if !slices.ContainsFunc(after.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				problems = append(problems, "the container "+c.Name+" mounts "+mount.Name+", but the pod has no such volume")
			}
		}
	}
	for _, reference := range staticpod.APIReferences(&after) {
		problems = append(problems, "this also runs as a static pod, with no API server to supply "+reference+"; use a host file, from `files`")
	}
	return problems
}

const maxNamedFlags = 4

func (p program) flagProblems(was, is map[string][]string) []string {
	var problems, lost []string
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if reason, fixed := p.fixed[name]; is[name] == nil {
			lost = append(lost, "--"+name)
		} else if fixed && !slices.Equal(was[name], is[name]) {
			problems = append(problems, "--"+name+" cannot be changed here: "+reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if reason, fixed := p.fixed[name]; fixed && was[name] == nil {
			problems = append(problems, "--"+name+" cannot be set here: "+reason)
		}
	}
	if bound := is["bind-address"]; len(bound) > 0 && !slices.Contains(config.ProbedAddresses, bound[len(bound)-1]) && !slices.Equal(bound, was["bind-address"]) {
		problems = append(problems, "the probes would get no answer; --bind-address needs one of "+strings.Join(config.ProbedAddresses, ", "))
	}
	if len(lost) > maxNamedFlags {
		lost = append(lost[:maxNamedFlags], "and more")
	}
	if len(lost) > 0 {
		problems = append(problems, "an overlay drops "+strings.Join(lost, ", ")+"; a merge patch replaces a list whole, so set flags in "+p.key)
	}
	return problems
}

// strayWords finds what the program would not take for a flag or a flag's value.
func strayWords(was, is *corev1.Container) []string {
	line := staticpod.CommandLine(is)
	if len(is.Command) > 0 && strings.HasPrefix(line[0], "-") {
		return []string{"the command has lost its first word, " + was.Command[0]}
	}
	for i := 1; i < len(line) && line[0] == was.Command[0]; i++ {
		if !strings.HasPrefix(line[i], "-") && (!strings.HasPrefix(line[i-1], "-") || strings.Contains(line[i-1], "=")) {
			return []string{fmt.Sprintf("word %d of the command is not a flag; write each as --name=value", i)}
		}
	}
	return nil
}

// conflicts finds flags with which a program does not start, though each is right by itself.
func conflicts(flags map[string][]string) []string {
	var problems []string
	items := func(name string) []string { return strings.Split(strings.Join(flags[name], ","), ",") }
	for _, plugin := range items("disable-admission-plugins") {
		if plugin != "" && slices.Contains(items("enable-admission-plugins"), plugin) {
			problems = append(problems, "the admission plugin "+plugin+" is both enabled and disabled; set --enable-admission-plugins too")
		}
	}
	for _, pair := range [][2]string{{"oidc-issuer-url", "oidc-client-id"}, {"oidc-client-id", "oidc-issuer-url"}} {
		if flags[pair[0]] != nil && flags[pair[1]] == nil {
			problems = append(problems, "--"+pair[0]+" needs --"+pair[1]+"; controlPlane.apiServer.oidc sets both")
		}
	}
	for _, pair := range [][2]string{{"authorization-config", "authorization-mode"}, {"authentication-config", "oidc-issuer-url"}} {
		if flags[pair[0]] != nil && flags[pair[1]] != nil {
			problems = append(problems, "--"+pair[0]+" cannot be used beside --"+pair[1])
		}
	}
	if slices.Contains(items("authorization-mode"), "Webhook") && flags["authorization-webhook-config-file"] == nil {
		problems = append(problems, "the authorization mode Webhook needs --authorization-webhook-config-file")
	}
	return problems
}

func flagValues(c *corev1.Container) map[string][]string {
	values := map[string][]string{}
	for _, arg := range staticpod.CommandLine(c) {
		if flag := cmdline.Flag(arg); strings.HasPrefix(arg, "--") {
			values[flag.Name()] = append(values[flag.Name()], flag.Value())
		}
	}
	return values
}
