package deploy_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// The usual sites.
const (
	stacked   = "cp1 cp2 cp3 w1 w2 w3"
	dedicated = "e1 e2 e3 cp1 cp2 w1 w2 w3"
	small     = "cp1 w1 w2 w3"
)

var (
	plain    deploy.Options
	dryRun   = deploy.Options{DryRun: true}
	reboot   = deploy.Options{Reboot: true}
	removing = deploy.Options{Allow: change.Permits{change.RemoveMachines}}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// onBareHosts runs a test on a site that has no cluster yet.
func onBareHosts(t *testing.T, names string, test func(*testing.T, *fleet)) {
	synctest.Test(t, func(t *testing.T) { test(t, newFleet(t, names)) })
}

// onBooted runs a test on a cluster whose machines have booted their configs, and that no deploy has seen.
// It has a workload on its workers, which can spare one pod.
func onBooted(t *testing.T, names string, prepare func(*site), test func(*testing.T, *fleet)) {
	onBareHosts(t, names, func(t *testing.T, f *fleet) {
		prepare(f.site)
		for _, m := range f.specs {
			h := f.host(m.name)
			config := f.config(m)
			h.write(config, "")
			h.activate()
			h.build = f.build
			h.files[authorizedKeys] = []byte(strings.Join(config.Users[0].SSHKeys, "\n") + "\n")
		}
		f.web.replicas = len(f.all("w"))
		f.web.minAvailable = f.web.replicas - 1
		f.wait(90 * time.Second)
		f.mustServe = true
		test(t, f)
	})
}

// onCluster runs a test on a cluster that has been deployed.
func onCluster(t *testing.T, names string, test func(*testing.T, *fleet)) {
	onBooted(t, names, func(*site) {}, func(t *testing.T, f *fleet) {
		f.succeeds(plain)
		test(t, f)
	})
}

// result is what one deploy has done and said.
type result struct {
	t         *testing.T
	differs   bool
	err       error
	plan, log string
	events    []string
	wroteAPI  bool
}

// did returns the events that start with one of these words.
func (r result) did(verbs string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(r.events), func(event string) bool {
		return !slices.Contains(strings.Fields(verbs), strings.Fields(event)[0])
	}), ", ")
}

func (r result) wantDid(verbs string, want ...string) {
	r.t.Helper()
	wantEqual(r.t, verbs, r.did(verbs), strings.Join(want, ", "))
}

func (r result) wantUntouched() {
	r.t.Helper()
	if len(r.events) > 0 || r.wroteAPI {
		r.t.Errorf("it has changed something: %q, and in the API: %t", r.events, r.wroteAPI)
	}
}

// run is one deploy by an operator, while something else moves the fleet on.
func (o *operator) run(assets *apply.Assets, options deploy.Options) result {
	ctx, kill := context.WithCancelCause(o.t.Context())
	defer kill(nil)
	o.kill = kill
	options.Timeout = cmp.Or(options.Timeout, 3*time.Minute)
	o.atOnce, _ = intstr.GetScaledValueFromIntOrPercent(&options.MaxUnavailable, len(o.all("w")), false)
	o.atOnce = max(o.atOnce, 1)

	r := result{t: o.t}
	var logging sync.Mutex
	log := func(format string, args ...any) {
		logging.Lock()
		defer logging.Unlock()
		r.log += fmt.Sprintf(format, args...) + "\n"
	}
	deployer := deploy.Deployer{
		Surveyor: survey.Surveyor{Assets: assets, Prober: o, Dial: o.dial},
		Agents:   o,
		Lock:     o,
		Apply: func(ctx context.Context, api *kube.Client, options apply.Options) error {
			if !options.Preflight {
				o.mutex.Lock()
				o.note("apply")
				o.mutex.Unlock()
			}
			return apply.Applier{API: api, Assets: assets, Clock: clock.System{}, Log: log}.Run(ctx, options)
		},
		Version: version,
		Clock:   clock.System{},
		Print:   func(line string) { r.plan += line + "\n" },
		Log:     log,
	}
	r.differs, r.err = deployer.Run(ctx, options)
	return r
}

func (f *fleet) deployAs(o *operator, assets *apply.Assets, options deploy.Options) result {
	var r result
	earlier := len(f.events)
	f.server.ClearRequests()
	f.during(func() { r = o.run(assets, options) })
	r.events = slices.Clone(f.events[earlier:])
	r.wroteAPI = slices.ContainsFunc(f.server.Requests(), kubetest.Request.Writes)
	if o.Held() {
		f.t.Error("the lock was not released")
	}
	return r
}

// deploy renders the site, and deploys that.
func (f *fleet) deploy(options deploy.Options) result {
	return f.deployAs(&operator{fleet: f}, f.render(f.t, f.dir), options)
}

func (f *fleet) succeeds(options deploy.Options) result {
	f.t.Helper()
	r := f.deploy(options)
	if r.err != nil {
		f.t.Fatalf("%v\n%s%s", r.err, r.plan, r.log)
	}
	return r
}

// fails expects a failure of the environment, with all of these words.
func (f *fleet) fails(options deploy.Options, words ...string) result {
	f.t.Helper()
	r := f.deploy(options)
	if _, badInput := diag.As(r.err); r.err == nil || badInput {
		f.t.Fatalf("got %v, want a failure of the environment\n%s%s", r.err, r.plan, r.log)
	}
	wantText(f.t, r.err.Error(), words...)
	return r
}

// refuses expects bad input with all of these words, and nothing changed.
func (f *fleet) refuses(options deploy.Options, words ...string) {
	f.t.Helper()
	f.deploy(options).wantRefusal(words...)
}

func (r result) wantRefusal(words ...string) {
	r.t.Helper()
	if _, badInput := diag.As(r.err); !badInput {
		r.t.Fatalf("got %v, want bad input\n%s%s", r.err, r.plan, r.log)
	}
	wantText(r.t, r.err.Error(), words...)
	r.wantUntouched()
}

// converges deploys, and expects that to leave nothing undone.
func (f *fleet) converges(options deploy.Options) result {
	f.t.Helper()
	r := f.succeeds(options)
	f.wantConverged()
	return r
}

// wantConverged looks at the fleet itself, and then expects another deploy to change nothing.
func (f *fleet) wantConverged() {
	f.t.Helper()
	for _, m := range f.specs {
		h := f.host(m.name)
		behind := h.changesFor(f.config(m), "")
		if len(behind) > 0 || !f.works(h) || h.has(paths.DeployMark) || h.has(paths.RebootMark) {
			f.t.Errorf("%s is not done: behind in %q, works: %t", m.name, behind, f.works(h))
		}
		if !m.is("e") && f.node(m.name).Spec.Unschedulable {
			f.t.Errorf("%s is cordoned", m.name)
		}
	}
	again := f.succeeds(plain)
	wantEqual(f.t, "the next plan", again.plan, "Nothing to do.\n")
	wantEqual(f.t, "differs", again.differs, false)
	again.wantUntouched()
}
