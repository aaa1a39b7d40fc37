package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// candidate is one version of a program's bootstrap pod.
type candidate struct {
	source string // for the log
	pod    *corev1.Pod
}

// candidates returns at least one version of a bootstrap pod, those that are most likely to work first.
// rendered is nil for the node's own rendered pod.
func (p *Plane) candidates(program string, rendered []byte) ([]candidate, error) {
	name := staticpod.BootstrapName(program)
	var all []candidate
	knownGood, knownGoodErr := p.pods.parse(KnownGood, name)
	if knownGoodErr == nil {
		staticpod.Readdress(&knownGood.Spec, p.Node.Addresses[0])
		if earlier := p.pods.withCopies(knownGood); earlier != nil {
			all = append(all, candidate{"known-good, with its earlier files", earlier})
		}
		all = append(all, candidate{"known-good", knownGood})
	}
	fresh, renderedErr := p.pods.parse(Rendered, name)
	if rendered != nil {
		fresh, renderedErr = parsePod(rendered)
	}
	if renderedErr == nil {
		all = append(all, candidate{"rendered", fresh})
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there is no pod to start as %s: %w", name, errors.Join(renderedErr, knownGoodErr))
	}
	if knownGoodErr != nil && !errors.Is(knownGoodErr, fs.ErrNotExist) {
		p.log.Warn("passing over a bootstrap pod", "pod", name, "source", "known-good", "error", knownGoodErr)
	}
	return p.incompleteLast(all), nil
}

// incompleteLast drops no candidate, since a program may well do without a file that it names.
func (p *Plane) incompleteLast(all []candidate) []candidate {
	var complete, incomplete []candidate
	for _, c := range all {
		missing := p.pods.missingFiles(&c.pod.Spec)
		if len(missing) == 0 {
			complete = append(complete, c)
			continue
		}
		p.log.Warn("a bootstrap pod names missing files", "pod", c.pod.Name, "source", c.source, "files", missing)
		incomplete = append(incomplete, c)
	}
	return append(complete, incomplete...)
}

// A candidate's first turn is longer than a start and a lease take together. Turns double after each round,
// so that a slow pull gets through in the end. One that runs and has not crashed may only be on a slow machine. It gets
// the longest turn at once, which is also what its startup probe allows.
const (
	firstTurn   = 40 * time.Second
	longestTurn = 5 * time.Minute
)

// turn is one candidate's time to show that it works.
type turn struct {
	file []byte // as the kubelet has it
	// firstSeen is when that file was found there.
	firstSeen time.Time
	// since is when it began to fail, or zero.
	since  time.Time
	length time.Duration
	// tried counts the candidates that have failed in this round.
	tried int
	// firstLog is that of the pod's first run in this turn. Each run has a file of its own.
	firstLog string
}

func (t *turn) begin(file []byte, now time.Time) {
	t.file = file
	t.firstSeen = now
	t.since = now
	t.firstLog = ""
}

// excuse forgets how long the candidate has failed.
func (t *turn) excuse() {
	t.since = time.Time{}
	t.firstLog = ""
}

// isOver takes the log that the pod last wrote to, and whether the machine is slow.
func (t *turn) isOver(now time.Time, log podLog, slow bool) bool {
	// The pod of an earlier turn has another directory, and may log while it stops.
	// One that waits for a lease logs nothing, so its last line may be older than the failure.
	if log.modified.After(t.firstSeen) && filepath.Dir(log.name) != filepath.Dir(t.firstLog) {
		t.firstLog = log.name
	}
	hasRun := t.firstLog != ""
	inFirstRun := hasRun && t.firstLog == log.name
	mayYetStart := !hasRun && slow
	if inFirstRun || mayYetStart {
		return now.Sub(t.since) >= longestTurn
	}
	return now.Sub(t.since) >= t.length
}

// ReviewBootstrap has a bootstrap pod that keeps failing give way to the next candidate, and the last to the first.
// Call it in a loop, with the lock held. failing is whether the program's work is undone just now.
func (p *Plane) ReviewBootstrap(ctx context.Context, program string, failing bool) error {
	name := staticpod.BootstrapName(program)
	if failing && program == staticpod.APIServer {
		p.excuseAPIClients()
	}
	if !p.BootstrapStarted(program) {
		delete(p.turns, program)
		return nil
	}
	running, _ := p.pods.Read(Running, name) // one that cannot be read is no candidate, and so is replaced
	now := p.machine.Clock.Now()
	t := p.turns[program]
	if t == nil {
		t = &turn{file: running, firstSeen: now, length: firstTurn}
		p.turns[program] = t
	}
	if !bytes.Equal(t.file, running) {
		t.begin(running, now)
	}
	if !failing {
		*t = turn{file: running, firstSeen: t.firstSeen, length: firstTurn}
		return nil
	}
	if program == staticpod.APIServer && p.checkEtcd(ctx) != nil { // then no candidate could work
		t.excuse()
	}
	if t.since.IsZero() {
		t.since = now
	}
	if !t.isOver(now, p.newestLog(name), p.Slow()) {
		return nil
	}

	t.begin(running, now)
	all, err := p.candidates(program, p.givenPods[program])
	if err != nil {
		return err
	}
	all = slices.CompactFunc(all, func(a, b candidate) bool { return samePod(a.pod, b.pod) })
	current := slices.IndexFunc(all, func(c candidate) bool { return isStartOf(c.pod, running) })
	next := (current + 1) % len(all)
	if next == current { // the kubelet goes on trying the only one
		return nil
	}
	p.log.Warn("a bootstrap pod does not work, and gives way", "pod", name, "log", p.LastLogLine(name))
	if err := p.start(program, all[next]); err != nil {
		return err
	}
	t.file, _ = p.pods.Read(Running, name)
	t.tried++
	if t.tried >= len(all) {
		t.tried = 0
		t.length = min(2*t.length, longestTurn)
	}
	return nil
}

// excuseAPIClients is for a time with no API, in which no controller-manager or scheduler could work.
func (p *Plane) excuseAPIClients() {
	for program, t := range p.turns {
		if program != staticpod.APIServer {
			t.excuse()
		}
	}
}
