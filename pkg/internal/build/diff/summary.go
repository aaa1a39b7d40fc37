package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

// line is one line of the summary.
type line struct {
	title string
	items []string
	// always is true of a line that is printed even with nothing after its title.
	always bool
}

// summary returns the lines from the worst effect to the mildest, and then what to do.
func summary(plan change.Plan) []line {
	lines := []line{{title: "Worst effect", items: []string{plan.Effect.String()}}}
	for _, b := range plan.Breaks {
		title := "Dangerous, and needs `--allow " + string(b.Permit) + "`"
		lines = append(lines, line{title: title, items: []string{b.Message}})
	}
	lines = slices.Concat(lines, losses(plan), ordinaryChanges(plan))
	for _, warning := range plan.Warnings {
		lines = append(lines, line{title: "Warning", items: []string{warning}})
	}
	lines = append(lines, advice(plan)...)
	return slices.DeleteFunc(lines, func(l line) bool { return len(l.items) == 0 && !l.always })
}

// advice returns the steps, and the deploy that does them all, if there is one.
func advice(plan change.Plan) []line {
	if len(plan.Steps) == 1 && plan.Steps[0].Task == change.Deploy {
		return []line{deployLine("Run", plan.Steps[0])}
	}
	var lines []line
	for i, step := range plan.Steps {
		lines = append(lines, stepLine(i+1, step, plan))
	}
	if deploy, isEnough := plan.AsDeploy(); isEnough {
		lines = append(lines, deployLine("Or all in one", deploy))
	}
	return lines
}

// losses are the lines about what goes away, or has to be made anew.
func losses(plan change.Plan) []line {
	destroyed := 0
	var pools []string
	for _, pool := range plan.Pools {
		if pool.Effect == change.Destroy {
			destroyed += pool.Destroyed
			pools = append(pools, withReason(pool.Name, pool.Outcome))
		}
	}
	var guarded, remade []string
	for _, o := range plan.Objects {
		switch {
		case o.Action == change.Remake:
			remade = append(remade, withPermits(o))
		case o.Effect >= change.Destroy && o.Pool == "":
			guarded = append(guarded, withPermits(o))
		}
	}
	var replaced []string
	for _, m := range plan.Machines {
		if m.Effect == change.Replace {
			replaced = append(replaced, withReason(m.String(), m.Outcome))
		}
	}
	return []line{
		{title: fmt.Sprintf("Machines that an apply destroys (%d)", destroyed), items: pools},
		{title: "Objects that an apply destroys", items: guarded},
		{title: "Machines to retire", items: machines(plan, change.Destroy)},
		{title: "Machines to make anew", items: replaced},
		{title: "Objects to delete and create again", items: remade},
	}
}

// Losses returns a sentence for each kind of thing that the plan takes away, or has made anew.
func Losses(plan change.Plan) []string {
	var sentences []string
	for _, l := range losses(plan) {
		if len(l.items) > 0 {
			sentences = append(sentences, l.String())
		}
	}
	return sentences
}

func ordinaryChanges(plan change.Plan) []line {
	var upgrade []string
	if plan.Kubernetes != nil {
		upgrade = []string{plan.Kubernetes.From + " to " + plan.Kubernetes.To}
	}
	pools := func(matches func(change.Pool) bool) []string {
		return names(plan.Pools, matches, func(p change.Pool) string { return p.Name })
	}
	// A pool's own objects change whenever it rolls or changes size, which has a line of its own.
	objects := func(action change.Action) []string {
		return names(plan.Objects, func(o change.Object) bool {
			isWorkload := slices.ContainsFunc(plan.Workloads, func(w change.Object) bool {
				return w.String() == o.String()
			})
			hasPoolLine := slices.ContainsFunc(plan.Pools, func(p change.Pool) bool { return p.Name == o.Pool })
			return o.Action == action && o.Effect == change.Apply && !isWorkload && !hasPoolLine
		}, change.Object.String)
	}
	workloads := names(plan.Workloads, func(change.Object) bool { return true }, change.Object.String)
	hasNoEffect := func(o change.Object) bool { return o.Effect == change.None }
	unapplied := names(plan.Objects, hasNoEffect, change.Object.String)
	arrivals := names(plan.Machines, func(m change.Machine) bool { return m.New }, change.Machine.String)
	installs := machines(plan, change.Install, change.Reboot)
	var phases []string
	for _, rotation := range plan.Rotations {
		phases = append(phases, string(rotation.Root)+" to "+string(rotation.To))
	}
	return []line{
		{title: "Kubernetes", items: upgrade},
		{title: "Phases of rotations, which take `render deploy`", items: phases},
		{title: "Pools that roll", items: pools(func(p change.Pool) bool { return p.Rolls }), always: true},
		{title: "Machines that need a reboot", items: machines(plan, change.Reboot)},
		{title: "Machines that need `render install`", items: installs, always: true},
		{title: "What an install restarts", items: restarts(plan)},
		{title: "Machines to create", items: arrivals},
		{title: "Workloads that restart", items: workloads, always: true},
		{title: "Pools that change size", items: pools(func(p change.Pool) bool { return p.Resizes })},
		{title: "Pools that are handed over", items: pools(func(p change.Pool) bool { return p.HandedOver })},
		{title: "Objects added", items: objects(change.Create)},
		{title: "Other objects changed", items: objects(change.Update)},
		{title: "Objects that the output drops", items: objects(change.Prune)},
		{title: "Objects that stay, and are no longer managed", items: objects(change.Release)},
		{title: "Edits that a cluster which has the object does not get (`manage: once`)", items: unapplied},
		{title: "Control-plane nodes that reissue certificates", items: plan.Reissues},
	}
}

func machines(plan change.Plan, effects ...change.Effect) []string {
	matches := func(m change.Machine) bool { return !m.New && slices.Contains(effects, m.Effect) }
	return names(plan.Machines, matches, change.Machine.String)
}

func restarts(plan change.Plan) []string {
	var all []string
	for _, m := range plan.Machines {
		all = append(all, m.Units...)
		for _, pod := range m.Pods {
			all = append(all, "the pod "+pod)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func names[T any](items []T, matches func(T) bool, name func(T) string) []string {
	var found []string
	for _, item := range items {
		if matches(item) {
			found = append(found, name(item))
		}
	}
	return found
}

func withReason(name string, outcome change.Outcome) string {
	return name + " (" + outcome.Reasons[0] + ")"
}

func withPermits(o change.Object) string {
	if len(o.Permits) == 0 {
		return withReason(o.String(), o.Outcome)
	}
	return fmt.Sprintf("%s (%s; only with%s)", o, o.Reasons[0], allowFlag(o.Permits))
}

func allowFlag(permits change.Permits) string {
	if len(permits) == 0 {
		return ""
	}
	words := names(permits, func(change.Permit) bool { return true }, func(p change.Permit) string { return string(p) })
	return " --allow " + strings.Join(words, ",")
}

func stepLine(number int, step change.Step, plan change.Plan) line {
	var task string
	switch step.Task {
	case change.ApplyObjects:
		command := "`render apply" + allowFlag(step.Permits) + "`"
		return line{title: fmt.Sprintf("Step %d", number), items: []string{command}}
	case change.RefreshMachines:
		task = "at leisure, refresh the spare copies with `render install` on"
	case change.RebootMachines, change.CreateMachines, change.ReplaceMachines, change.RetireMachines:
		task = string(step.Task)
	default:
		task = "`render " + string(step.Task) + "` on"
	}
	inStep := map[string]bool{}
	for _, name := range step.Machines {
		inStep[name] = true
	}
	items := names(plan.Machines, func(m change.Machine) bool { return inStep[m.Name] }, change.Machine.String)
	return line{title: fmt.Sprintf("Step %d, %s", number, task), items: items}
}

func deployLine(title string, deploy change.Step) line {
	command := "render deploy"
	if deploy.Reboot {
		command += " --reboot"
	}
	return line{title: title, items: []string{"`" + command + allowFlag(deploy.Permits) + "`"}}
}

func (l line) String() string {
	return l.title + ": " + cmp.Or(strings.Join(l.items, ", "), "none")
}
