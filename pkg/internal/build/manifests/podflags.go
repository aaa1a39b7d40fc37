package manifests

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func flagsOf(container *corev1.Container) cmdline.Line {
	return cmdline.Parse(staticpod.CommandLine(container))
}

// checkFlags checks a pod's command line as it is after the overlays. A problem with an item of extraArgs goes to
// the config's Source, and an error in an overlay is returned. The holder is the object that has the pod.
func checkFlags(
	program cluster.Program, before, after corev1.PodSpec,
	holder object.Object, all []object.Object, c *cluster.Cluster,
) diag.Diagnostics {
	main := staticpod.Main(program.Name, &after)
	isUntouched := len(program.ExtraArgs) == 0 && len(c.Config.Overlays) == 0
	if main == nil || isUntouched {
		return nil
	}
	was := flagsOf(staticpod.Main(program.Name, &before))
	is := flagsOf(main)
	added := slices.DeleteFunc(slices.Clone(is), func(flag cmdline.Flag) bool { return slices.Contains(was, flag) })

	problems := checkAdded(program, was, added, c.Config)
	if len(problems) == 0 { // these take the names and types for granted
		problems = flagcheck.ControlPlane(program.Name, is, all)
	}
	var diagnostics diag.Diagnostics
	for _, problem := range problems {
		i := slices.IndexFunc(problem.Flags, func(flag cmdline.Flag) bool { return slices.Contains(added, flag) })
		switch {
		case i < 0:
			at, _ := program.SourceOf(problem.Flags...)
			problem.Report(at)
		case problem.Warning:
			problem.Report(c.Config.Source.At("overlays"))
		default:
			flag := string(problem.Flags[i])
			name, _, _ := strings.Cut(flag, "=") // its value may be a word of its own
			position := locateWord(holder, main, func(word string) bool { return word == flag || word == name })
			diagnostics = append(diagnostics, position.Errorf("%s: %s", holder.ID(), problem.Message)...)
		}
	}
	return diagnostics
}

// checkAdded checks each flag that an overlay added or changed, as the config checks each item of extraArgs.
func checkAdded(program cluster.Program, was, added cmdline.Line, cfg *config.Config) flagcheck.Problems {
	var problems flagcheck.Problems
	for _, flag := range added {
		refuse := func(message string) {
			problems = append(problems, flagcheck.Problem{Flags: cmdline.Line{flag}, Message: message})
		}
		reason, isFixed := program.FixedFlags[flag.Name()]
		isRestated := was.Has(flag.Name()) && restates(was, flag) || restatesDefault(program, flag)
		switch {
		case isFixed && isRestated:
		case isFixed && was.Has(flag.Name()):
			refuse("--" + flag.Name() + " cannot be changed here: " + reason)
		case isFixed:
			refuse("--" + flag.Name() + " cannot be set here: " + reason)
		case flag.Name() == "bind-address" && !slices.Contains(config.ProbedAddresses, flag.Value()):
			refuse("the probes would get no answer; --bind-address needs one of " +
				strings.Join(config.ProbedAddresses, ", "))
		case !flag.HasVariable():
			for _, err := range cfg.Kubernetes.Options(program.Name).CheckFlag(string(flag)) {
				if err := cfg.Waivable(err); err != nil {
					refuse(err.Error())
				}
			}
		}
	}
	return problems
}
