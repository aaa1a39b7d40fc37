package guard

import (
	"fmt"
	"time"
)

// How long the guard lets things be before it acts.
const (
	// absentAPI is short because the kubelet needs this node's API server even to replace it.
	absentAPI = time.Second
	// sickAPI is longer than a start or a graceful shutdown takes.
	sickAPI = 30 * time.Second
	// A leader renews its lease every 2 s, and a standby takes it 15 to 20 s after the last time.
	leaseWithoutStandby = 6 * time.Second
	leaseWithStandby    = 30 * time.Second
	// A program must stay ready this long before its stand-in goes. The time doubles whenever
	// that proves wrong within relapse: a broken standby looks ready until it has to lead.
	firstTrial   = 3 * time.Second
	longestTrial = 10 * time.Minute
	relapse      = 2 * time.Minute
)

type health int

const (
	absent health = iota + 1 // nothing listens
	sick
	ready
)

// sight is what the guard sees of one program on this control-plane node at one moment.
type sight struct {
	now    time.Time
	seeded bool
	health health
	lease  *leaseSight // nil for the API server, and when the API cannot say
}

type leaseSight struct {
	// renewal changes each time the holder renews. Only changes count, so no clocks need agree.
	renewal   string
	elsewhere bool // another control-plane node holds it
}

type action int

const (
	leave action = iota
	seed
	withdraw
)

// judge decides for one program when to seed and when to withdraw. It never sees pod
// status, which still says Ready after a power cut.
type judge struct {
	elected bool // the program takes turns by a lease

	health                  health
	healthSince, readySince time.Time // readySince is when it last became or stopped being ready
	renewal                 string
	renewedAt               time.Time
	renewing                bool // a renewal has been seen, not just a lease
	trial                   time.Duration
	withdrawnAt             time.Time
}

func (j *judge) decide(s sight) (action, string) {
	j.remember(s)
	if s.seeded {
		return j.decideWithdrawal(s)
	}
	why := j.trouble(s)
	if why == "" {
		return leave, ""
	}
	if s.now.Sub(j.withdrawnAt) < relapse {
		j.trial = min(2*max(j.trial, firstTrial), longestTrial)
	} else {
		j.trial = 0
	}
	j.readySince = s.now // the trial starts afresh
	return seed, why
}

func (j *judge) remember(s sight) {
	if (s.health == ready) != (j.health == ready) || j.health == 0 {
		j.readySince = s.now
	}
	if s.health != j.health {
		j.health, j.healthSince = s.health, s.now
	}
	switch {
	case s.lease == nil:
		j.renewedAt, j.renewing = time.Time{}, false
	case j.renewedAt.IsZero() || s.lease.renewal != j.renewal:
		j.renewal, j.renewedAt, j.renewing = s.lease.renewal, s.now, !j.renewedAt.IsZero()
	}
}

// trouble returns why a stand-in is needed, or "".
func (j *judge) trouble(s sight) string {
	switch quiet := s.now.Sub(j.renewedAt); {
	case !j.elected && s.health == absent && s.now.Sub(j.healthSince) >= absentAPI:
		return "it is not running"
	case !j.elected && s.health != ready && s.now.Sub(j.readySince) >= sickAPI:
		return fmt.Sprintf("it has not been ready for %s", sickAPI)
	case s.lease == nil:
		return ""
	case s.health == absent && quiet >= leaseWithoutStandby && s.now.Sub(j.healthSince) >= leaseWithoutStandby, quiet >= leaseWithStandby:
		return fmt.Sprintf("nobody has renewed its lease for %s", quiet.Round(time.Second))
	}
	return ""
}

func (j *judge) decideWithdrawal(s sight) (action, string) {
	trial := max(j.trial, firstTrial)
	leads := j.renewing && s.now.Sub(j.renewedAt) < leaseWithoutStandby
	switch {
	case j.elected && !leads:
		// Whatever runs here has not taken the lease, so the stand-in has to get its turn first.
		return leave, ""
	case s.health == ready && s.now.Sub(j.readySince) >= trial:
		j.withdrawnAt = s.now
		return withdraw, "it is ready"
	case j.elected && s.lease.elsewhere:
		return withdraw, "another control-plane node leads"
	}
	return leave, ""
}
