package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// hasVote is true of a machine that etcd counts towards its quorum, be it one that is about to leave.
func hasVote(m *survey.Machine) bool {
	if m.Leaving != nil {
		return !m.Leaving.Learner
	}
	return m.IsMember() && !m.Joining
}

func keepsVote(m *survey.Machine) bool { return hasVote(m) && m.Leaving == nil }

// servesAPI is true of a machine that is meant to. One that did not answer its last probe counts, so that it is
// asked again.
func servesAPI(m *survey.Machine) bool {
	isBare := m.Report != nil && m.Report.Bare()
	return m.Role == change.ControlPlane && m.Config != nil && !isBare && !m.Joining
}

// awaitRedundancy waits until the others do all that a machine does, so that it can be disturbed.
// For a program that is down on the machine already, there is nothing to lose.
func (r *run) awaitRedundancy(ctx context.Context, m *survey.Machine) error {
	const what = "the others to be healthy, so that it can be spared"
	return r.poll(ctx, r.logFor(m), what, func(ctx context.Context) error {
		own, err := r.Surveyor.Look(ctx, m)
		if err != nil {
			return err
		}
		if hasVote(m) && r.mayBeVoting(m, own) {
			if err := r.checkOthers(ctx, m, hasVote, staticpod.Etcd); err != nil {
				return err
			}
		}
		if servesAPI(m) && isUp(own, staticpod.APIServer) {
			return r.checkOthers(ctx, m, servesAPI, staticpod.APIServer)
		}
		return nil
	})
}

// mayBeVoting takes a machine's latest report. One bad answer, as during an election, is no proof that its member is
// down. Nor is any number of timeouts while there is a quorum, which it may be part of.
func (r *run) mayBeVoting(m *survey.Machine, latest *survey.Report) bool {
	if isUp(latest, staticpod.Etcd) || isUp(m.Report, staticpod.Etcd) {
		return true
	}
	_, noQuorum := r.healthyMember(m)
	return latest.Programs[staticpod.Etcd].TimedOut() && noQuorum == nil
}

func isUp(report *survey.Report, program string) bool {
	state, known := report.Programs[program]
	return known && state.Problem == ""
}

// checkOthers asks each of the other machines that should run a program whether it does. but may be nil.
func (r *run) checkOthers(
	ctx context.Context, but *survey.Machine, should func(*survey.Machine) bool, program string,
) error {
	for _, other := range r.machines(isControlPlane) {
		if other == but || !should(other) {
			continue
		}
		summary := fmt.Sprintf("%s on %s is not healthy", program, other.Name)
		report, err := r.Surveyor.Look(ctx, other)
		switch {
		case err != nil:
			return progress.Problem{Summary: summary, Detail: err.Error()}
		case slices.Contains(report.OwedRestarts(), program):
			return fmt.Errorf("%s on %s is about to restart", program, other.Name)
		case !report.Serves(program):
			return progress.Problem{Summary: summary, Detail: report.Programs[program].Problem}
		}
	}
	return nil
}

// awaitRestarts waits for the members of etcd that an earlier deploy has changed, and did not stay to see restart.
func (r *run) awaitRestarts(ctx context.Context) error {
	changed := func(m *survey.Machine) bool { return hasVote(m) && m.Installed() && m.Unverified() }
	return r.poll(ctx, r.Log, "etcd", func(ctx context.Context) error {
		return r.checkOthers(ctx, nil, changed, staticpod.Etcd)
	})
}

// healthyMember returns a machine on which to ask etcd for something about another, which may be nil.
func (r *run) healthyMember(but *survey.Machine) (*survey.Machine, error) {
	for _, m := range r.machines(hasVote) {
		if m != but && m.Leaving == nil && m.Installed() && m.Report.Serves(staticpod.Etcd) {
			return m, nil
		}
	}
	return nil, errors.New("no other member of etcd is healthy")
}

// snapshotTaker returns one machine, or none if etcd is not ours.
func (r *run) snapshotTaker() []*survey.Machine {
	member, err := r.healthyMember(nil)
	if err != nil {
		return nil
	}
	return []*survey.Machine{member}
}
