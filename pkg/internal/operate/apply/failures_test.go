package apply_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

var failures = map[string]kubetest.Failure{
	"403":         {Code: 403},
	"409":         {Code: 409},
	"429":         {Code: 429},
	"500":         {Code: 500},
	"503":         {Code: 503},
	"504, stored": {Code: 504, After: true},
	"timeout":     kubetest.Timeout,
	"lost answer": kubetest.LostAnswer,
}

// scenario is an upgrade that also creates, changes and prunes add-ons, and what it does when nothing fails.
type scenario struct {
	start    cluster
	files    asset.Set
	requests []kubetest.Request
	printed  []string
	end      map[string]map[string]any
}

func newScenario(t *testing.T) scenario {
	s := scenario{
		start: bootstrap(t, slim(render(t, metal, configMap("edited", "1"), configMap("dropped", "1")))),
		files: slim(render(t, upgraded, configMap("edited", "2"), configMap("added", "1"))),
	}
	c := s.start.clone(t)
	s.printed = c.apply(s.files).succeeds().printed
	s.requests = c.Requests()
	s.end = c.state()
	return s
}

// firstWrite is where the checks and the dry run end.
func (s scenario) firstWrite() int { return slices.IndexFunc(s.requests, kubetest.Request.Writes) }

// oneOfEachKind returns the place of the last request of each kind, before the first write and after it.
func (s scenario) oneOfEachKind() map[string]int {
	places := map[string]int{}
	for i, r := range s.requests {
		kind := fmt.Sprint(r.Verb, " ", r.Resource)
		if r.Resource == "" || r.Path == recordPath {
			kind = r.String()
		}
		if i < s.firstWrite() {
			kind = "checking: " + kind
		}
		places[kind] = i
	}
	return places
}

// at returns a hook for Intercept that calls fail for one request, counted from 0.
func at(place int, fail func() kubetest.Failure) func(kubetest.Request) kubetest.Failure {
	count := -1
	return func(kubetest.Request) kubetest.Failure {
		count++
		if count != place {
			return kubetest.Failure{}
		}
		return fail()
	}
}

func TestAnApplyThatIsKilledAtAnyRequestCanBeRerun(t *testing.T) {
	s := newScenario(t)
	for place, request := range s.requests {
		t.Run(fmt.Sprint(place, " ", request), func(t *testing.T) {
			c := s.start.clone(t)
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			c.Intercept(at(place, func() kubetest.Failure {
				kill()
				return kubetest.Failure{Err: context.Canceled, After: true}
			}))
			if c.run(ctx, s.files, apply.Options{}).err == nil {
				t.Error("a killed apply reported success")
			}
			c.apply(s.files).succeeds()
			wantEqual(t, "the cluster", c.state(), s.end)
		})
	}
}

func TestOneFailedRequestDoesNoHarm(t *testing.T) {
	s := newScenario(t)
	for kind, place := range s.oneOfEachKind() {
		for name, failure := range failures {
			t.Run(kind+": "+name, func(t *testing.T) {
				c := s.start.clone(t)
				c.Intercept(at(place, func() kubetest.Failure { return failure }))
				wantEqual(t, "the plan", c.apply(s.files).succeeds().printed, s.printed)
				wantEqual(t, "the cluster", c.state(), s.end)
			})
		}
	}
}

func TestAWriteThatKeepsFailingIsNeverPassedOver(t *testing.T) {
	s := newScenario(t)
	revision := s.start.recorded(record.RevisionKey)
	for kind, place := range s.oneOfEachKind() {
		request := s.requests[place]
		if !request.Writes() {
			continue
		}
		for _, name := range []string{"403", "429", "503", "timeout"} {
			t.Run(kind+": "+name, func(t *testing.T) {
				c := s.start.clone(t)
				c.Fail(1000, failures[name], func(r kubetest.Request) bool { return r.String() == request.String() })
				c.apply(s.files).timesOut()
				wantEqual(t, "the recorded revision", c.recorded(record.RevisionKey), revision)
				// Only the record's merge patch comes after the prune.
				wantEqual(t, "pruned", !c.Has(configMaps+"dropped"), request.Verb == kubetest.Patch)
			})
		}
	}
}

func TestABootstrapRetriesEachRequest(t *testing.T) {
	files := slim(render(t, metal))
	reference := bootstrap(t, files)
	want := reference.state()
	for place, request := range reference.Requests() {
		for name, failure := range failures {
			t.Run(fmt.Sprint(request, ": ", name), func(t *testing.T) {
				if failure.Code == 409 && request.Verb == kubetest.Create {
					failure.After = true // a create conflicts only with an object that is there
				}
				c := emptyCluster(t)
				c.Intercept(at(place, func() kubetest.Failure { return failure }))
				applier := c.applier(files, t.Logf)
				check(t, applier.Begin(t.Context()))
				check(t, applier.ApplyDirs(t.Context(), asset.Manifests))
				check(t, applier.Finish(t.Context(), false))
				wantEqual(t, "the cluster", c.state(), want)
			})
		}
	}
}

func TestADryRunThatKeepsFailingEndsTheRunAfterAMinute(t *testing.T) {
	files := slim(render(t, metal))
	base := bootstrap(t, files).waiting(70 * time.Second)
	for _, name := range []string{"403", "429", "500", "timeout"} {
		c := base.clone(t)
		c.Fail(1000, failures[name], func(r kubetest.Request) bool { return r.DryRun })
		wantEqual(t, "the plan after a "+name, c.apply(files).fails("gave up after 60 s").printed, nil)
	}
	base.Intercept(func(kubetest.Request) kubetest.Failure { return kubetest.Down })
	base.apply(files).fails("gave up after 60 s", "connection refused")
}

func TestAWriteToTheAppliedSetThatIsNoApplyIsNoConflict(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal)))
	c.before(writeTo(appliedSetPath), func() {
		label := map[string]map[string]map[string]string{"metadata": {"labels": {"backed-up": "yes"}}}
		check(t, kube.Merge(t.Context(), c.Client(), appliedSetPath, label))
	})
	c.apply(slim(render(t, metal, configMap("a", "1")))).succeeds()
}

func TestADirectoryKnowsItsOwnApplyAfterAKill(t *testing.T) {
	output := func(value string) asset.Set { return slim(render(t, metal, configMap("a", value))) }
	for _, stored := range []bool{true, false} {
		c := bootstrap(t, output("1"))
		c.apply(output("2")).succeeds()
		ctx, kill := context.WithCancel(t.Context())
		c.Fail(1, kubetest.Failure{Err: context.Canceled, After: stored}, func(r kubetest.Request) bool {
			if r.Writes() {
				kill()
			}
			return r.Writes()
		})
		wantIn(t, fmt.Sprint(c.run(ctx, output("3"), apply.Options{}).err), "canceled")
		kill()
		c.apply(output("1")).succeeds()
	}
}
