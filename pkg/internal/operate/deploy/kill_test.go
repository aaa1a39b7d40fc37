package deploy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
)

const killSeeds = 2

// killUntilDone deploys again and again, and kills each run at some call, until one gets to its end.
// The fleet checks its promises all the while.
func (f *fleet) killUntilDone(random *rand.Rand, options deploy.Options) {
	f.t.Helper()
	assets := f.render(f.t, f.dir)
	for kills := range 300 {
		o := &operator{fleet: f, life: 1 + random.IntN(250+4*kills)}
		isRebooting := slices.ContainsFunc(f.hosts, (*host).isRebooting)
		r := f.deployAs(o, assets, options)
		switch {
		case o.killed:
		case r.err == nil:
			return
		case !isRebooting || !strings.Contains(r.err.Error(), "No route to host"):
			f.t.Fatalf("after %d kills: %v\n%s%s\n%q", kills, r.err, r.plan, r.log, f.events)
		}
		f.wait(time.Duration(random.IntN(3)*random.IntN(10)) * time.Second)
	}
	f.t.Fatalf("it gets nowhere: %q", f.events)
}

func TestKilledAnywhereAndRunAgainItFinishes(t *testing.T) {
	upgrade := func(f *fleet) { f.kubernetes = "1.34.1" }
	cases := []struct {
		name, site string
		options    deploy.Options
		edit       func(*fleet)
		members    string
	}{
		{"settings", stacked, plain, func(f *fleet) {
			f.setKubelet("", "new")
			f.setFlag(staticpod.Etcd, "--new")
			f.greeting = "hello"
		}, "cp1 cp2 cp3"},
		{"two workers at once", small + " w4", deploy.Options{MaxUnavailable: intstr.FromInt32(2)}, func(f *fleet) {
			f.setKubelet("w", "new")
		}, "cp1"},
		{"an upgrade", stacked, plain, upgrade, "cp1 cp2 cp3"},
		{"an upgrade with dedicated etcd", dedicated, plain, upgrade, "e1 e2 e3"},
		{"reboots", stacked, reboot, func(f *fleet) { f.setFile("", networkFile, "new") }, "cp1 cp2 cp3"},
		{"other machines", stacked, removing, func(f *fleet) {
			f.remove("cp3")
			f.addMember("cp4")
			f.remove("w3")
			f.provide(f.add("w4"))
			f.setFlag(staticpod.Etcd, "--new")
		}, "cp1 cp2 cp4"},
		{"another dedicated member", dedicated, removing, func(f *fleet) {
			f.remove("e1")
			f.addMember("e4")
		}, "e2 e3 e4"},
		{"a member made anew", stacked, removing, func(f *fleet) { f.remake("cp2") }, "cp1 cp2 cp3"},
	}
	for _, c := range cases {
		for seed := range uint64(killSeeds) {
			t.Run(fmt.Sprint(c.name, " ", seed), func(t *testing.T) {
				onBooted(t, c.site, labelW1, func(t *testing.T, f *fleet) {
					relabelW1(f)
					c.edit(f)
					f.killUntilDone(rand.New(rand.NewPCG(seed, 0)), c.options)
					f.wantConverged()
					f.wantOnlyTheSite()
					wantEqual(t, "members", f.memberNames(), c.members)
					wantEqual(t, "w1", f.registration("w1"), relabelled)
				})
			})
		}
	}
}

func (f *fleet) wantOnlyTheSite() {
	f.t.Helper()
	for _, h := range f.hosts {
		if len(f.all(h.name)) == 0 && (h.kubeletWorks() || f.hasNode(h.name)) {
			f.t.Errorf("%s is still in the cluster, after: %q", h.name, f.events)
		}
	}
}

func TestANewClusterIsFinishedAfterAnyKill(t *testing.T) {
	for _, names := range []string{stacked, dedicated} {
		for seed := range uint64(killSeeds) {
			onBareHosts(t, names, func(_ *testing.T, f *fleet) {
				f.killUntilDone(rand.New(rand.NewPCG(seed, 0)), plain)
				f.wantConverged()
			})
		}
	}
}
