package manifests

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// checkPodsKept reports a pod of the control plane that is gone after the overlay at this place in the config.
func checkPodsKept(objects []object.Object, before podsByProgram, c *cluster.Cluster, at diag.Report) error {
	var diagnostics diag.Diagnostics
	for _, program := range c.Programs {
		id := idOf(program)
		if _, runs := before[program.Name]; runs && indexOf(objects, id) < 0 {
			diagnostics = append(diagnostics, at.Position().Errorf(
				"%s: this overlay removes or renames %s, which the cluster needs under that name", at.Path(), id)...)
		}
	}
	return diagnostics.Err()
}

// podProblems lists what overlays did to a pod that would keep it from running.
func podProblems(program cluster.Program, before, after corev1.PodSpec, cfg *config.Config) []string {
	was := staticpod.Main(program.Name, &before)
	is := staticpod.Main(program.Name, &after)
	if is == nil {
		return []string{"the container " + program.Name + " is gone"}
	}
	problems := slices.Concat(
		changedFlags(program, flagValues(was), flagValues(is)),
		conflictingFlags(flagValues(is)),
		strayWords(was, is),
		invalidFlags(program, was, is, cfg),
	)
	if !after.HostNetwork {
		problems = append(problems, "hostNetwork must stay on, since this runs before the pod network")
	}
	problems = append(problems, mountProblems(was, is, &after)...)
	for _, reference := range staticpod.APIReferences(&after) {
		problems = append(problems,
			"this also runs as a static pod, with no API server to supply "+reference+"; use a host file, from `files`")
	}
	return problems
}

func mountProblems(was, is *corev1.Container, pod *corev1.PodSpec) []string {
	var problems []string
	for _, mount := range was.VolumeMounts {
		samePath := func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath }
		if !slices.ContainsFunc(is.VolumeMounts, samePath) {
			problems = append(problems,
				"nothing is mounted at "+mount.MountPath+" any more; add to a list with a path that ends in /-")
		}
	}
	for _, container := range staticpod.Containers(pod) {
		for _, mount := range container.VolumeMounts {
			if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				problems = append(problems,
					"the container "+container.Name+" mounts "+mount.Name+", but the pod has no such volume")
			}
		}
	}
	return problems
}

// invalidFlags checks each flag that an overlay added against the program's table of options.
func invalidFlags(program cluster.Program, was, is *corev1.Container, cfg *config.Config) []string {
	var problems []string
	builtin := staticpod.CommandLine(was)
	line := staticpod.CommandLine(is)
	for _, arg := range line {
		isLiteralFlag := strings.HasPrefix(arg, "--") && !strings.Contains(arg, "$(")
		if !isLiteralFlag || slices.Contains(builtin, arg) {
			continue
		}
		next := slices.Index(line, arg) + 1
		valueFollows := !strings.Contains(arg, "=") && next < len(line) && !strings.HasPrefix(line[next], "-")
		if valueFollows {
			arg += "=" + line[next]
		}
		for _, err := range cfg.Kubernetes.Options(program.Name).CheckFlag(arg) {
			if err := cfg.Waivable(err); err != nil {
				problems = append(problems, err.Error())
			}
		}
	}
	return problems
}

// maxNamedFlags is how many dropped flags a message names.
const maxNamedFlags = 4

// changedFlags finds flags that were dropped, and fixed ones that were set or changed.
func changedFlags(program cluster.Program, was, is map[string][]string) []string {
	var problems, dropped []string
	for _, name := range slices.Sorted(maps.Keys(was)) {
		reason, fixed := program.FixedFlags[name]
		switch {
		case is[name] == nil:
			dropped = append(dropped, "--"+name)
		case fixed && !slices.Equal(was[name], is[name]):
			problems = append(problems, "--"+name+" cannot be changed here: "+reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if reason, fixed := program.FixedFlags[name]; fixed && was[name] == nil {
			problems = append(problems, "--"+name+" cannot be set here: "+reason)
		}
	}
	bound := is["bind-address"]
	rebound := len(bound) > 0 && !slices.Equal(bound, was["bind-address"])
	if rebound && !slices.Contains(config.ProbedAddresses, bound[len(bound)-1]) {
		problems = append(problems,
			"the probes would get no answer; --bind-address needs one of "+strings.Join(config.ProbedAddresses, ", "))
	}
	if len(dropped) > maxNamedFlags {
		dropped = append(dropped[:maxNamedFlags], "and more")
	}
	if len(dropped) > 0 {
		problems = append(problems, "an overlay drops "+strings.Join(dropped, ", ")+
			"; a merge patch replaces a list whole, so set flags in "+program.ConfigKey)
	}
	return problems
}

// strayWords finds what the program would take neither for a flag nor for a flag's value.
func strayWords(was, is *corev1.Container) []string {
	line := staticpod.CommandLine(is)
	if len(is.Command) > 0 && strings.HasPrefix(line[0], "-") {
		return []string{"the command has lost its first word, " + was.Command[0]}
	}
	if len(line) == 0 || line[0] != was.Command[0] { // a wrapper has its own syntax
		return nil
	}
	for i := 1; i < len(line); i++ {
		isValue := strings.HasPrefix(line[i-1], "-") && !strings.Contains(line[i-1], "=")
		if !strings.HasPrefix(line[i], "-") && !isValue {
			return []string{fmt.Sprintf("word %d of the command is not a flag; write each as --name=value", i)}
		}
	}
	return nil
}

type flagPair struct{ flag, other string }

var (
	flagsThatNeed = []flagPair{
		{"oidc-issuer-url", "oidc-client-id"},
		{"oidc-client-id", "oidc-issuer-url"},
	}
	flagsThatExclude = []flagPair{
		{"authorization-config", "authorization-mode"},
		{"authentication-config", "oidc-issuer-url"},
	}
)

// conflictingFlags finds flags with which a program does not start, though each is right by itself.
func conflictingFlags(flags map[string][]string) []string {
	var problems []string
	items := func(name string) []string { return strings.Split(strings.Join(flags[name], ","), ",") }
	for _, plugin := range items("disable-admission-plugins") {
		if plugin != "" && slices.Contains(items("enable-admission-plugins"), plugin) {
			problems = append(problems,
				"the admission plugin "+plugin+" is both enabled and disabled; set --enable-admission-plugins too")
		}
	}
	for _, pair := range flagsThatNeed {
		if flags[pair.flag] != nil && flags[pair.other] == nil {
			problems = append(problems,
				"--"+pair.flag+" needs --"+pair.other+"; controlPlane.apiServer.oidc sets both")
		}
	}
	for _, pair := range flagsThatExclude {
		if flags[pair.flag] != nil && flags[pair.other] != nil {
			problems = append(problems, "--"+pair.flag+" cannot be used beside --"+pair.other)
		}
	}
	if slices.Contains(items("authorization-mode"), "Webhook") && flags["authorization-webhook-config-file"] == nil {
		problems = append(problems, "the authorization mode Webhook needs --authorization-webhook-config-file")
	}
	return problems
}

// flagValues returns the values of each flag on a container's command line, by the flag's name.
func flagValues(container *corev1.Container) map[string][]string {
	byName := map[string][]string{}
	for _, arg := range staticpod.CommandLine(container) {
		if strings.HasPrefix(arg, "--") {
			flag := cmdline.Flag(arg)
			byName[flag.Name()] = append(byName[flag.Name()], flag.Value())
		}
	}
	return byName
}
