package guard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// world is what the guard would see in each second. It may depend on whether the bootstrap pod is started.
type world func(second int, started bool) (health, *leaseObservation)

// simulate returns what a program's policy does in that many seconds, as in "start@3 stop@9".
func simulate(program string, started bool, seconds int, w world) string {
	policy := newRecoveryPolicy(program)
	var actions []string
	for second := range seconds {
		o := observation{now: time.Unix(1e9+int64(second), 0), bootstrapStarted: started}
		o.health, o.lease = w(second, started)
		switch action, _ := policy.decide(o); action {
		case startBootstrap:
			started = true
			actions = append(actions, fmt.Sprint("start@", second))
		case stopBootstrap:
			started = false
			actions = append(actions, fmt.Sprint("stop@", second))
		}
	}
	return strings.Join(actions, " ")
}

func renewedAt(second int) *leaseObservation { return &leaseObservation{renewal: fmt.Sprint(second)} }

// phases has the health that begins at each of some seconds, the first being 0.
type phases map[int]health

func (p phases) at(second int) health {
	for p[second] == 0 {
		second--
	}
	return p[second]
}

func TestOnASlowMachineOnlyAnUnreadyAPIServerGetsLonger(t *testing.T) {
	for health, want := range map[health]int{absent: 1, unready: 120} {
		policy := newRecoveryPolicy(staticpod.APIServer)
		second := 0
		for ; second < 200; second++ {
			o := observation{now: time.Unix(1e9+int64(second), 0), health: health, slow: true}
			if action, _ := policy.decide(o); action == startBootstrap {
				break
			}
		}
		if second != want {
			t.Errorf("with the health %d, the bootstrap pod starts at %d s, want %d", health, second, want)
		}
	}
}

func TestThePolicyForTheAPIServer(t *testing.T) {
	for name, test := range map[string]struct {
		started bool
		health  phases
		want    string
	}{
		"healthy":            {false, phases{0: ready}, ""},
		"power cut":          {false, phases{0: absent, 10: unready, 15: ready}, "start@1 stop@18"},
		"a bad flag":         {false, phases{0: ready, 10: absent}, "start@11"},
		"a hiccup of etcd":   {false, phases{0: ready, 10: unready, 30: ready}, ""},
		"accepts nobody":     {false, phases{0: ready, 10: unready}, "start@40"},
		"quick crashes":      {false, phases{0: unready, 10: absent, 11: unready}, "start@30"},
		"left by a kill":     {true, phases{0: ready}, "stop@3"},
		"ready for a moment": {true, phases{0: absent, 10: ready, 12: absent}, ""},
		"the back-off doubles after each early failure": {
			true, phases{0: ready, 10: absent, 20: ready, 30: absent, 40: ready},
			"stop@3 start@11 stop@26 start@31 stop@52",
		},
		"two good minutes reset the back-off": {
			true, phases{0: ready, 10: absent, 20: ready, 145: absent, 150: ready},
			"stop@3 start@11 stop@26 start@146 stop@153",
		},
		"a second less does not": {
			true, phases{0: ready, 10: absent, 20: ready, 144: absent, 150: ready},
			"stop@3 start@11 stop@26 start@145 stop@162",
		},
	} {
		got := simulate(staticpod.APIServer, test.started, 200, func(second int, _ bool) (health, *leaseObservation) {
			return test.health.at(second), nil
		})
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheBackOffEndsAtTenMinutes(t *testing.T) {
	got := simulate(staticpod.APIServer, true, 2000, func(_ int, started bool) (health, *leaseObservation) {
		if started {
			return ready, nil
		}
		return absent, nil
	})
	if want := "start@788 stop@1389 start@1391 stop@1992 start@1994"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end with %q", got, want)
	}
}

func TestThePolicyForAProgramWithALease(t *testing.T) {
	never := func(int) *leaseObservation { return renewedAt(0) }
	elsewhere := func(second int) *leaseObservation {
		return &leaseObservation{renewal: fmt.Sprint(second), elsewhere: true}
	}
	noAPI := func(int) *leaseObservation { return nil }
	// long is a lease of a minute, renewed every 10 s until some second.
	long := func(until int) func(int) *leaseObservation {
		return func(second int) *leaseObservation {
			renewal := fmt.Sprint(min(second, until) / 10)
			return &leaseObservation{renewal: renewal, duration: time.Minute, elsewhere: true}
		}
	}
	// renewedExcept has another state of the lease from one second until just before another.
	renewedExcept := func(from, until int, meanwhile *leaseObservation) func(int) *leaseObservation {
		return func(second int) *leaseObservation {
			if second >= from && second < until {
				return meanwhile
			}
			return renewedAt(second)
		}
	}
	for name, test := range map[string]struct {
		started bool
		health  phases
		lease   func(second int) *leaseObservation
		want    string
	}{
		"no API to ask":                {false, phases{0: absent}, noAPI, ""},
		"no API to ask, once started":  {true, phases{0: ready}, noAPI, ""},
		"gone here, but another leads": {false, phases{0: absent}, elsewhere, ""},
		"a standby takes over in time": {false, phases{0: ready}, renewedExcept(10, 30, renewedAt(10)), ""},
		"an outage of the API":         {false, phases{0: absent}, renewedExcept(10, 60, nil), ""},
		"ready, but nobody leads":      {false, phases{0: ready}, never, "start@30"},
		"gone only a moment ago":       {false, phases{0: ready, 20: absent}, never, "start@26"},
		"only the bootstrap pod leads": {true, phases{0: absent}, renewedAt, ""},
		"another node won the lease":   {true, phases{0: absent}, elsewhere, "stop@1"},
		"a long lease, seldom renewed": {false, phases{0: absent}, long(100), ""},
		"a long lease and a standby":   {false, phases{0: ready}, long(10), ""},
		"a long lease and no standby":  {false, phases{0: absent}, long(0), "start@24"},
		"no pod left": {
			false, phases{0: absent, 25: ready}, renewedExcept(0, 22, renewedAt(0)), "start@6 stop@28",
		},
	} {
		got := simulate(staticpod.Scheduler, test.started, 100, func(second int, _ bool) (health, *leaseObservation) {
			return test.health.at(second), test.lease(second)
		})
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// It is always ready and never leads, so only the bootstrap pod gets any work done.
func TestABrokenStandbyGetsEverFewerTurns(t *testing.T) {
	const seconds = 4 * 3600
	var lastRenewal, worked, startedFor int
	simulate(staticpod.ControllerManager, false, seconds, func(second int, started bool) (health, *leaseObservation) {
		startedFor++
		if !started {
			startedFor = 0
		}
		if startedFor > 15 { // a newcomer waits out the lease
			lastRenewal = second
			worked++
		}
		return ready, renewedAt(lastRenewal)
	})
	if worked < seconds*9/10 {
		t.Errorf("a controller-manager was at work for only %d of %d seconds", worked, seconds)
	}
}
