package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// printPlan names every machine and object. Machines to which the same happens share their lines.
func (r *run) printPlan(p plan) {
	for _, warning := range p.warnings {
		r.Log("warning: %s", warning)
	}
	if len(p.steps) == 0 {
		r.Print("Nothing to do.")
		return
	}
	worst := p.changes.Effect
	if len(r.nodesWith(opensNode))+len(r.nodesWith(closesNode)) > 0 {
		worst = max(worst, change.Apply)
	}
	r.Print("Worst effect on machines: " + worst.String())
	if upgrade := p.changes.Kubernetes; upgrade != nil {
		r.Print("Kubernetes: " + upgrade.From + " to " + upgrade.To)
	}
	for _, group := range r.groupMachines(p.changes) {
		r.Print(strings.Join(group.names, ", ") + ":")
		for _, line := range group.lines {
			r.Print("  " + line)
		}
	}
	if len(p.objects) > 0 {
		r.Print("Objects:")
	}
	for _, line := range p.objects {
		r.Print("  " + line)
	}
	for i, s := range p.steps {
		line := fmt.Sprintf("Step %d: %s", i+1, s.title)
		if len(s.machines) > 0 {
			line += ": " + strings.Join(names(s.machines), ", ")
		}
		r.Print(line)
	}
}

// machineGroup is the machines of which the plan says the same.
type machineGroup struct{ names, lines []string }

func (r *run) groupMachines(changes change.Plan) []*machineGroup {
	outcomes := map[string]change.Machine{}
	for _, outcome := range changes.Machines {
		outcomes[outcome.Name] = outcome
	}
	var groups []*machineGroup
	byText := map[string]*machineGroup{}
	for _, m := range r.machines(r.selects) {
		lines := r.describe(m, outcomes[m.Name])
		if len(lines) == 0 {
			continue
		}
		text := strings.Join(lines, "\n")
		if byText[text] == nil {
			byText[text] = &machineGroup{lines: lines}
			groups = append(groups, byText[text])
		}
		byText[text].names = append(byText[text].names, m.Name)
	}
	return groups
}

func (r *run) describe(m *survey.Machine, outcome change.Machine) []string {
	lines := slices.Clone(outcome.Reasons)
	for _, file := range m.Drift.Files {
		if file.State == survey.Edited && !outcome.New {
			lines = append(lines, file.Path+" was edited on the machine, and that edit is undone")
		}
	}
	if m.Node != nil {
		lines = append(lines, m.CompareNode(m.Node).Differences()...)
	}
	restarts := slices.Concat(outcome.Units, outcome.Pods)
	changesRegistration := m.Installed() && m.FileChanges().KeepsKubelet(m.Config.Model)
	renews := len(r.renewsAlong(m)) > 0
	// Labels and taints are in the kubelet's files.
	if (changesRegistration || renews) && !slices.Contains(restarts, kubeletUnit) {
		restarts = append(restarts, kubeletUnit)
	}
	if len(restarts) > 0 {
		lines = append(lines, "restarts "+strings.Join(restarts, ", "))
	}
	if m.Node == nil || !m.Installed() || !canStopPods(m) {
		return lines
	}
	reboots := r.Reboot && outcome.Effect == change.Reboot
	if reboots || (renews || movesPods(m, outcome.Units)) && r.podsFitElsewhere(m.Node) {
		lines = append(lines, "is drained first")
	}
	return lines
}
