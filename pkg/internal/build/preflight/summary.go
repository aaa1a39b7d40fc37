package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// Summary is what the programs have said.
type Summary struct {
	// Checked and Unchecked have a line each for a program, or for some objects.
	Checked, Unchecked []string
	Errors             diag.Diagnostics
}

// Summarize takes a result for each of the trials. It fails if a program was too slow for no reason in the config.
func (p *Preflight) Summarize(results []trial.Result) (Summary, error) {
	for i, result := range results {
		for j, verdict := range result.Programs {
			if err := p.summarizeProgram(p.subjects[i][j], verdict); err != nil {
				return Summary{}, err
			}
		}
	}
	p.summarizeObjects(results[0].Objects)
	isWarning := func(d diag.Diagnostic) bool { return d.Warning }
	inConfig := slices.DeleteFunc(p.Cluster.Config.Source.Diagnostics(), isWarning)
	return Summary{Checked: p.checked, Unchecked: p.skipped, Errors: append(inConfig, p.errors...)}, nil
}

func (p *Preflight) summarizeProgram(s subject, verdict trial.Verdict) error {
	what := s.Name + " " + p.binaries[s.Name].Version + namesOf(s.machines)
	message := p.conceal(verdict.Message, s.Program)
	switch excuse := p.excuse(s, verdict); {
	case verdict.Outcome == trial.Passed:
		p.checked = append(p.checked, what)
	case verdict.Outcome == trial.Skipped:
		p.unchecked("%s: it needs %s to run", s.Name, s.Needs)
	case excuse != "":
		p.unchecked("%s: %s: %s", what, excuse, message)
	case verdict.Outcome == trial.TimedOut && len(verdict.Culprits) == 0:
		return fmt.Errorf("%s is not ready %s; is this machine too busy?", s.Name, message)
	default:
		p.blame(s, verdict.Culprits, s.Name+" "+failures[verdict.Outcome]+message)
	}
	return nil
}

var failures = map[trial.Outcome]string{
	trial.Exited:    "exits: ",
	trial.Unhealthy: "is never ready: ",
	trial.TimedOut:  "is not ready ",
}

// namesOf returns such as ", as on m0, m1 and 3 more".
func namesOf(machines []cluster.Machine) string {
	const most = 4
	var names []string
	for _, m := range machines[:min(len(machines), most)] {
		if m.Named {
			names = append(names, m.Name)
		} else {
			names = append(names, "the pool "+m.Name)
		}
	}
	switch list := strings.Join(names, ", "); {
	case len(machines) == 0:
		return ""
	case len(machines) > most:
		return fmt.Sprintf(", as on %s and %d more", list, len(machines)-most)
	default:
		return ", as on " + list
	}
}

var missingFile = regexp.MustCompile(`(/[^\s:"']+)"?: no such file or directory`)

// excuse says why a failure may be the sandbox's, and not the config's. It is empty if it is not.
func (p *Preflight) excuse(s subject, verdict trial.Verdict) string {
	if strings.Contains(verdict.Message, "cannot assign requested address") {
		return "it listens on an address that the config does not give the machine"
	}
	missing := missingFile.FindStringSubmatch(verdict.Message)
	if missing != nil && mayComeFromMachine(s, missing[1]) {
		return "it needs a file that the config does not write"
	}
	if name := p.unopenedFile(s.Program); name != "" {
		return "without --identity, it lacks the contents of " + name
	}
	return ""
}

// mayComeFromMachine is true of a path that the OS, or a unit of the user's, may provide.
func mayComeFromMachine(s subject, name string) bool {
	holds := func(dir string) bool { return paths.IsAtOrBelow(name, dir) }
	isVisible := slices.ContainsFunc(slices.Concat(s.Dirs, s.Writable), holds)
	return isVisible && !paths.IsAtOrBelow(name, paths.Keys)
}

// isNamed reports whether a program's flags, or any of its files, hold a text.
func isNamed(program trial.Program, text string) bool {
	named := strings.Contains(strings.Join(program.Args, " "), text)
	for _, data := range program.Files {
		named = named || strings.Contains(string(data), text)
	}
	return named
}

// blame reports a failure at each of its culprits. For a flag that names a file of the user's, that is the file.
func (p *Preflight) blame(s subject, culprits []int, failure string) {
	if len(culprits) == 0 {
		p.errorAt(origin{config: s.source}, failure)
	}
	for _, i := range culprits {
		suspect := s.Suspects[i]
		at := s.origins[i]
		cause := strings.Join(suspect.Keys, ".")
		if suspect.Arg != "" {
			cause = "--" + suspect.Flag().Name()
		}
		if file, isUsers := usersFile(s, suspect.Flag().Value()); isUsers {
			at = origin{config: file.SourceOf("contents")}
			cause += "=" + file.Path
		}
		p.errorAt(at, "with "+cause+", "+failure)
	}
}

func usersFile(s subject, name string) (config.File, bool) {
	if len(s.machines) == 0 {
		return config.File{}, false
	}
	for _, file := range s.machines[0].Settings.Files {
		if file.Path == name {
			return file, true
		}
	}
	return config.File{}, false
}
