package rotation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// CheckMachines refuses an output that is too far from what some machine has. It needs no API.
// A worker that was left behind may be permitted to catch up, since it cannot harm the others.
func (v View) CheckMachines(allow change.Permits) error {
	var reasons []string
	machines := map[string][]string{}
	for _, m := range v.Cluster.Machines {
		if !m.Installed() || m.Refusal() != "" || m.Role == change.Worker && allow.Has(change.Rotation) {
			continue
		}
		have := m.Report.Identity()
		if have.Name == "" { // its first install was cut short
			continue
		}
		for _, b := range change.RotationBreaks(have, m.Config.Identity) {
			if machines[b.Message] == nil {
				reasons = append(reasons, b.Message)
			}
			machines[b.Message] = append(machines[b.Message], m.Name)
		}
	}
	var refused diag.Diagnostics
	for _, reason := range reasons {
		refused = append(refused, diag.Position{}.Errorf("on %s, %s", strings.Join(machines[reason], ", "), reason)...)
	}
	return refused.Err()
}

// CheckWithoutAPI is for a deploy that repairs a cluster, and cannot see what depends on a version. It may go on with a
// phase that some control-plane node has, or take a switch back.
func (v View) CheckWithoutAPI() error {
	var refused diag.Diagnostics
	for _, root := range v.Roots() {
		want := v.Wanted(root)
		keepers := v.keepers(root)
		mayGoOn := slices.ContainsFunc(keepers, func(m *survey.Machine) bool {
			have := stageOf(m, root)
			return have == want || have.Step > want.Step && !change.Loses(have, want)
		})
		if len(keepers) > 0 && !mayGoOn {
			const format = "the API does not answer, so the rotation of %s cannot go on to the phase %s; " +
				"take that back, render, and repair the cluster first"
			refused = append(refused, diag.Position{}.Errorf(format, root, want)...)
		}
	}
	return refused.Err()
}

// Moves returns the roots that the output takes to another stage.
func (v View) Moves() []record.Root {
	return slices.DeleteFunc(v.Roots(), func(root record.Root) bool { return v.Progress[root].Stage == v.Wanted(root) })
}

// CheckMoves refuses a stage that the cluster is not ready for. It returns the dependents that allow has waived.
func (v View) CheckMoves(ctx context.Context, allow change.Permits) (waived []string, err error) {
	var refused diag.Diagnostics
	for _, root := range v.Moves() {
		want := v.Wanted(root)
		gate := v.Progress[root].GateTo(root, want, v.isAdopted(root))
		if gate.Refusal != "" {
			refused = append(refused, diag.Position{}.Errorf("%s", gate.Refusal)...)
		}
		if !gate.NeedsFinished {
			continue
		}
		dependents, err := v.Dependents(ctx, root)
		if err != nil {
			return nil, err
		}
		switch {
		case len(dependents) == 0:
		case allow.Has(change.Rotation) && mayAllBeWaived(dependents):
			for _, d := range dependents {
				waived = append(waived, fmt.Sprintf("the rotation of %s goes on, although %s", root, d.Message))
			}
		default:
			refused = append(refused, diag.Position{}.Errorf("%s", v.notReady(root, dependents))...)
		}
	}
	return waived, refused.Err()
}

func (v View) isAdopted(root record.Root) bool {
	holders := v.holders(root)
	isElsewhere := func(m *survey.Machine) bool { return stageOf(m, root) != v.Wanted(root) }
	return len(holders) > 0 && !slices.ContainsFunc(holders, isElsewhere)
}

func mayAllBeWaived(dependents []Dependent) bool {
	return !slices.ContainsFunc(dependents, func(d Dependent) bool { return !d.MayBeWaived })
}

func (v View) notReady(root record.Root, dependents []Dependent) string {
	have := v.Progress[root].Stage
	want := v.Wanted(root)
	var reasons []string
	for _, d := range dependents {
		reasons = append(reasons, d.Message)
	}
	undo := "render rotate " + string(root)
	switch {
	case want.Step > have.Step:
		undo += " --back"
	case have.Phase() == record.Add:
		undo += " --resume " + have.Other
	}
	message := fmt.Sprintf("the rotation of %s cannot go from the phase %s to %s yet: %s; "+
		"put that right, or run `%s`, render and deploy to finish the phase %[2]s",
		root, have, want, strings.Join(reasons, "; "), undo)
	if mayAllBeWaived(dependents) {
		message += "; to go on and cut those off, add --allow " + string(change.Rotation)
	}
	return message
}
