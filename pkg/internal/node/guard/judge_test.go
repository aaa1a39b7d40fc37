package guard

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// world is what the guard would see at a second of a story. It may depend on what the guard has done.
type world func(second int, seeded bool) (health, *leaseSight)

// story returns what a judge does in that many seconds, as "seed@3".
func story(elected, seeded bool, seconds int, w world) []string {
	j, acts := &judge{elected: elected}, []string{}
	for second := range seconds {
		s := sight{now: time.Unix(1e9+int64(second), 0), seeded: seeded}
		s.health, s.lease = w(second, seeded)
		if a, _ := j.decide(s); a != leave {
			seeded = a == seed
			acts = append(acts, fmt.Sprintf("%s@%d", map[action]string{seed: "seed", withdraw: "withdraw"}[a], second))
		}
	}
	return acts
}

func renewedAt(second int) *leaseSight { return &leaseSight{renewal: fmt.Sprint(second)} }

// phases gives the health that starts at each of these seconds.
func phases(starts map[int]health) func(int) health {
	return func(second int) health {
		for ; starts[second] == 0; second-- {
		}
		return starts[second]
	}
}

func TestTheAPIServer(t *testing.T) {
	for name, test := range map[string]struct {
		seeded bool
		health map[int]health
		want   []string
	}{
		"healthy":            {false, map[int]health{0: ready}, []string{}},
		"power cut":          {false, map[int]health{0: absent, 10: sick, 15: ready}, []string{"seed@1", "withdraw@18"}},
		"a bad flag":         {false, map[int]health{0: ready, 10: absent}, []string{"seed@11"}},
		"a hiccup of etcd":   {false, map[int]health{0: ready, 10: sick, 30: ready}, []string{}},
		"accepts nobody":     {false, map[int]health{0: ready, 10: sick}, []string{"seed@40"}},
		"left by a kill":     {true, map[int]health{0: ready}, []string{"withdraw@3"}},
		"ready for a moment": {true, map[int]health{0: absent, 10: ready, 12: absent}, []string{}},
	} {
		got := story(false, test.seeded, 100, func(second int, _ bool) (health, *leaseSight) { return phases(test.health)(second), nil })
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAProgramWithALease(t *testing.T) {
	for name, test := range map[string]struct {
		seeded bool
		world  world
		want   []string
	}{
		"no API to ask": {false, func(int, bool) (health, *leaseSight) { return absent, nil }, []string{}},
		"gone here, but another leads": {false, func(second int, _ bool) (health, *leaseSight) {
			return absent, &leaseSight{renewal: fmt.Sprint(second), elsewhere: true}
		}, []string{}},
		"a standby takes over in time": {false, func(second int, _ bool) (health, *leaseSight) {
			if second > 10 && second < 30 {
				second = 10
			}
			return ready, renewedAt(second)
		}, []string{}},
		"no pod left": {false, func(second int, _ bool) (health, *leaseSight) {
			if second < 22 {
				return absent, renewedAt(0)
			}
			return phases(map[int]health{0: absent, 25: ready})(second), renewedAt(second)
		}, []string{"seed@6", "withdraw@28"}},
		"another control-plane node won the lease": {true, func(second int, _ bool) (health, *leaseSight) {
			return absent, &leaseSight{renewal: fmt.Sprint(second), elsewhere: true}
		}, []string{"withdraw@1"}},
	} {
		if diff := cmp.Diff(test.want, story(true, test.seeded, 100, test.world)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// It is always ready and never leads, so only its stand-in gets any work done.
func TestABrokenStandbyGetsEverFewerTurns(t *testing.T) {
	const seconds = 4 * 3600
	lastRenewal, worked, seededFor := 0, 0, 0
	story(true, false, seconds, func(second int, seeded bool) (health, *leaseSight) {
		if seededFor++; !seeded {
			seededFor = 0
		} else if seededFor > 15 { // a newcomer waits out the lease
			lastRenewal, worked = second, worked+1
		}
		return ready, renewedAt(lastRenewal)
	})
	if worked < seconds*9/10 {
		t.Errorf("a controller-manager was at work for only %d of %d seconds", worked, seconds)
	}
}
