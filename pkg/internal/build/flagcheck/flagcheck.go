// Package flagcheck finds the flags with which a program of the cluster would exit, fail its probes, or leave the
// cluster without something that it needs. It sees a whole command line, whose names and types release.Options has
// checked.
//
// A rule calls Kubernetes' or etcd's own code where that is exported and small enough to link. Of the other rules
// that the programs apply, only the commonest are here; `validate --binaries` asks the programs for the rest. No rule
// may refuse what a supported minor accepts, unless its message says what the cluster would lose.
package flagcheck

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Problem is one error or warning.
type Problem struct {
	// Flags are those that cause it, the likeliest first.
	Flags cmdline.Line
	// Settings are the fields of the program's config file that cause it if no flag does, such as logging.format.
	Settings []string
	Message  string
	Warning  bool
}

// Problems are what is wrong with one program's flags and settings.
type Problems []Problem

func errorAt(flag cmdline.Flag, format string, args ...any) Problems {
	return errorAmong(cmdline.Line{flag}, format, args...)
}

// errorAmong leaves out the flags that are empty, which stand for those that are not given.
func errorAmong(flags cmdline.Line, format string, args ...any) Problems {
	given := slices.DeleteFunc(slices.Clone(flags), func(f cmdline.Flag) bool { return f == "" })
	return Problems{{Flags: given, Message: fmt.Sprintf(format, args...)}}
}

func warningAt(flag cmdline.Flag, format string, args ...any) Problems {
	problems := errorAt(flag, format, args...)
	problems[0].Warning = true
	return problems
}

// orIn names the settings that stand for the flags, for a program that has both.
func (ps Problems) orIn(settings ...string) Problems {
	for i := range ps {
		ps[i].Settings = settings
	}
	return ps
}

// ControlPlane checks the command line of a component or of etcd. The objects are those that the cluster starts with.
func ControlPlane(program string, line cmdline.Line, objects []object.Object) Problems {
	var problems Problems
	switch program {
	case staticpod.APIServer:
		problems = slices.Concat(component(line), apiServer(line, objects))
	case staticpod.ControllerManager:
		problems = slices.Concat(component(line), LeaderElection(line, Lease{}), controllers(line))
	case staticpod.Scheduler:
		problems = slices.Concat(component(line), scheduler(line))
	case staticpod.Etcd:
		problems = etcd(line)
	}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		return slices.ContainsFunc(p.Flags, cmdline.Flag.HasVariable)
	})
}

// component has the rules that the API server, the controller-manager and the scheduler share.
func component(line cmdline.Line) Problems {
	return slices.Concat(serving(line, servingSettings{}), logging(line, loggingSettings{}))
}

// Report records the problem at a field.
func (p Problem) Report(r diag.Report) {
	if p.Warning {
		r.Warnf("%s", p.Message)
	} else {
		r.Errorf("%s", p.Message)
	}
}

// ReportIn records the problem at the first of its Settings that is written below r, or else at r.
func (p Problem) ReportIn(r diag.Report) {
	for _, setting := range p.Settings {
		if at := r.Follow(setting); at.Written() {
			p.Report(at)
			return
		}
	}
	p.Report(r)
}
