package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
)

// fixture is a guard on a healthy, self-hosted control-plane node. A test runs its jobs by hand.
type fixture struct {
	*controlplanetest.Fake
	guard guard
	plane *controlplane.Plane
}

func newFixture(t *testing.T) fixture {
	fake := controlplanetest.New(t)
	node := controlplanetest.Identity()
	g := newGuard(fake.Machine, node, fake.Logger())
	return fixture{fake, g, fake.Plane(node)}
}

func TestOnlyErrorsThatLastAreLogged(t *testing.T) {
	f := newFixture(t)
	began := f.guard.now()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.guard.repeat(ctx, job{"test", time.Second, func(context.Context) error {
		second := int(f.guard.now().Sub(began).Seconds())
		switch second {
		case 25:
			return nil
		case 659: // when the next line would be due
			cancel()
		}
		return fmt.Errorf("at-%d", second)
	}})
	var got []string
	for line := range strings.Lines(f.Logged()) {
		_, failure, _ := strings.Cut(line, "job=test error=")
		got = append(got, strings.TrimSpace(failure))
	}
	if want := []string{"at-57", "at-358"}; !slices.Equal(got, want) {
		t.Errorf("logged %v, want %v", got, want)
	}
}

func TestAJobYieldsOnlyOnASlowMachine(t *testing.T) {
	const period = time.Second
	for pass, wantRest := range map[time.Duration]time.Duration{
		20 * time.Millisecond:  0,
		300 * time.Millisecond: 2 * time.Second,
		20 * time.Second:       4 * time.Second,
	} {
		f := newFixture(t)
		began := f.guard.now()
		j := f.guard.yielding(job{"test", period, func(ctx context.Context) error {
			return f.Machine.Clock.Sleep(ctx, pass)
		}})
		err := j.run(t.Context())
		if rest := f.guard.now().Sub(began) - pass; rest != wantRest || err != nil {
			t.Errorf("after a pass of %s it rests for %s besides its period, want %s; %v", pass, rest, wantRest, err)
		}
	}
}
