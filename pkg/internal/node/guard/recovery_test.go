package guard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func newRecoveryFixture(t *testing.T) (fixture, *recovery) {
	f := newFixture(t)
	for _, program := range staticpod.Plane {
		f.PutPod(controlplane.Rendered, staticpod.BootstrapName(program))
	}
	return f, newRecovery(f.guard, f.plane, controlplanetest.Hostname)
}

// lead has a host renew a program's lease.
func (f fixture) lead(program, hostname string) {
	f.Cluster.Set(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: program, Namespace: metav1.NamespaceSystem},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new(hostname + "_1234"),
			RenewTime:      new(metav1.NewMicroTime(f.guard.now())),
		},
	})
}

func TestRecovery(t *testing.T) {
	const (
		api       = staticpod.APIServer
		scheduler = staticpod.Scheduler
		self      = controlplanetest.Hostname
	)
	always := controlplanetest.Always
	down := func(program string) func(fixture) { return func(f fixture) { always(f.Own[program], kubetest.Down) } }
	started := func(program string, then ...func(fixture)) func(fixture) {
		return func(f fixture) {
			f.PutPod(controlplane.Running, staticpod.BootstrapName(program))
			for _, arrange := range then {
				arrange(f)
			}
		}
	}
	leasesFail := func(f fixture) {
		down(scheduler)(f)
		f.Cluster.Fail(1000, kubetest.Failure{Code: http.StatusInternalServerError}, func(r kubetest.Request) bool {
			return r.Resource == "leases"
		})
	}
	for name, test := range map[string]struct {
		arrange func(fixture)
		leader  string // the host that renews the scheduler's lease
		want    string // each change to the running pods, with its second
	}{
		"all is well":   {func(fixture) {}, self, ""},
		"no API server": {down(api), self, "1: [bootstrap-kube-apiserver]"},
		// It looks ready whenever a bootstrap pod has the address, so it is tried after 3, 6 and 12 s.
		"only loopback is served": {
			func(f fixture) { always(f.Cluster, kubetest.Down) }, self,
			"1: [bootstrap-kube-apiserver] 5: [] 7: [bootstrap-kube-apiserver] 14: [] " +
				"16: [bootstrap-kube-apiserver] 29: [] 31: [bootstrap-kube-apiserver]",
		},
		"the kubelet is refused": {
			func(f fixture) { always(f.AsKubelet, kubetest.Failure{Code: http.StatusForbidden}) }, self,
			"30: [bootstrap-kube-apiserver]",
		},
		"the API server is back":          {started(api), self, "3: []"},
		"no scheduler anywhere":           {down(scheduler), "", "6: [bootstrap-kube-scheduler]"},
		"a scheduler on another node":     {down(scheduler), "cp-2", ""},
		"the lease cannot be read":        {leasesFail, "", ""},
		"the bootstrap pod leads":         {started(scheduler, down(scheduler)), self, ""},
		"a node with a longer name leads": {started(scheduler, down(scheduler)), self + "0", "1: []"},
	} {
		f, r := newRecoveryFixture(t)
		test.arrange(f)
		var changes []string
		for second := range 35 {
			f.lead(staticpod.ControllerManager, self)
			if test.leader != "" {
				f.lead(scheduler, test.leader)
			}
			before := f.Running()
			if err := r.reconcile(t.Context()); err != nil && !controlplane.NotListening(err) {
				t.Fatalf("%s: %v", name, err)
			}
			if after := f.Running(); after != before {
				changes = append(changes, fmt.Sprintf("%d: [%s]", second, after))
			}
			f.Host.Time.Advance(time.Second)
		}
		if got := strings.Join(changes, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestRecoveryWaitsForTheLockAndThenLooksAfresh(t *testing.T) {
	f, r := newRecoveryFixture(t)
	controlplanetest.Always(f.Own[staticpod.APIServer], kubetest.Down)
	expect := func(when, want string) {
		t.Helper()
		if err := r.reconcile(t.Context()); err != nil || f.Running() != want {
			t.Fatalf("%s: got %v and the pods %q, want %q", when, err, f.Running(), want)
		}
		f.Host.Time.Advance(time.Second)
	}
	expect("at first", "")
	unlock, err := f.plane.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	expect("while another has the lock", "")
	expect("while another still has the lock", "")
	unlock()
	expect("at the first look after that", "")
	expect("a second later", "bootstrap-kube-apiserver")
	if calls := f.Host.SystemctlCalls(); len(calls) != 1 {
		t.Errorf("want one restart of the kubelet once the API answers, got %q", calls)
	}
}

func TestAGuardThatIsStoppingStartsNothing(t *testing.T) {
	f, r := newRecoveryFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 {
		if err := r.reconcile(ctx); !errors.Is(err, context.Canceled) || f.Running() != "" {
			t.Errorf("got %v, and the pods %q", err, f.Running())
		}
		f.Host.Time.Advance(time.Minute)
	}
}

func TestAKnownGoodPodThatDoesNotComeUpGivesWayToTheRenderedOne(t *testing.T) {
	for _, program := range staticpod.Plane {
		f, r := newRecoveryFixture(t)
		name := staticpod.BootstrapName(program)
		f.PutPod(controlplane.KnownGood, name)
		controlplanetest.Always(f.Own[program], kubetest.Down)
		isRendered := func() bool {
			text, _ := f.Host.ReadFile(controlplane.Running.File(name))
			return strings.Contains(string(text), string(controlplane.Rendered))
		}
		f.Cluster.Intercept(func(kubetest.Request) kubetest.Failure {
			if program == staticpod.APIServer && !isRendered() {
				return kubetest.Down
			}
			return kubetest.Failure{}
		})
		for range 60 {
			for _, other := range staticpod.Plane {
				if other != program || isRendered() {
					f.lead(other, controlplanetest.Hostname)
				}
			}
			_ = r.reconcile(t.Context()) // the guard's loop only logs an error
			f.Host.Time.Advance(3 * time.Second)
		}
		if !isRendered() || strings.Count(f.Logged(), "starting a bootstrap pod") != 2 {
			t.Errorf("%s: want the known-good pod and then the rendered one for good, got:\n%s", program, f.Logged())
		}
	}
}
