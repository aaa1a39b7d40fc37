package change_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	etcdManifest      = paths.StaticPods + "/etcd.yaml"
	apiServerManifest = paths.StaticPods + "/kube-apiserver.yaml"
)

// behindIn returns a machine that differs from its config in some files.
func behindIn(name string, role change.Role, files ...string) change.Found {
	config := withKubelet("a=1", "maxPods: 110")
	return change.Found{
		Name:   name,
		Role:   role,
		Config: config,
		Files:  change.FileChanges{Paths: files, Before: config.Contents},
	}
}

func TestTowardsOrdersTheSteps(t *testing.T) {
	config := &machine.Machine{}
	worker := behindIn("w1", change.Worker, paths.KubeletConfig)
	stacked := behindIn("cp1", change.ControlPlane, paths.KubeletConfig, etcdManifest, apiServerManifest)
	dedicated := behindIn("e1", change.Etcd, etcdManifest)
	cases := []struct {
		name, from string
		machines   []change.Found
		want       string
	}{
		{
			"a patch release", "1.34.0", []change.Found{worker, stacked, dedicated},
			"install [e1], install [cp1], apply [], install [w1]",
		},
		{
			"a minor", "1.33.5", []change.Found{worker, stacked},
			"install --only etcd [cp1], install --only control-plane [cp1], apply [], install [cp1], install [w1]",
		},
		{
			"a member takes another's place", "1.34.1", []change.Found{
				stacked,
				{Name: "cp4", Role: change.ControlPlane, Config: config, Bare: true, JoinsEtcd: true},
				{Name: "cp3", Role: change.ControlPlane, LeavesEtcd: true},
			},
			"retire [cp3], apply [], create [cp4], install [cp1]",
		},
		{
			"a member is made anew", "1.34.1", []change.Found{
				stacked,
				{Name: "cp3", Role: change.ControlPlane, Config: config, Bare: true, JoinsEtcd: true, LeavesEtcd: true},
			},
			"apply [], replace [cp3], install [cp1]",
		},
		{
			"a worker takes another's place", "1.34.1", []change.Found{
				{Name: "w1", Role: change.Worker},
				{Name: "w2", Role: change.Worker, Config: config, Bare: true},
			},
			"apply [], create [w2], retire [w1]",
		},
		{
			"a new cluster", "", []change.Found{{Name: "cp1", Role: change.ControlPlane, Config: config, Bare: true}},
			"create [cp1]",
		},
	}
	for _, c := range cases {
		running := change.Running{Kubernetes: c.from, Machines: c.machines, ObjectsDiffer: true}
		plan := change.Towards(running, record.Record{Kubernetes: "1.34.1"})
		var steps []string
		for _, step := range plan.Steps {
			steps = append(steps, fmt.Sprint(step.Task, " ", step.Machines))
		}
		if got := strings.Join(steps, ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
		if plan.RaisesMinor() != (c.name == "a minor") {
			t.Errorf("%s: RaisesMinor is %t", c.name, plan.RaisesMinor())
		}
	}
}

func TestTowardsFindsTheEffect(t *testing.T) {
	config := &machine.Machine{}
	relabelled := behindIn("w1", change.Worker, machine.KubeletUnit)
	relabelled.Files.Before = withKubelet("a=0", "maxPods: 110").Contents
	cases := []struct {
		found  change.Found
		effect change.Effect
		reason string
	}{
		{change.Found{Config: config, Chores: []string{"a chore"}}, change.None, "a chore"},
		{relabelled, change.Apply, "its Node's labels or taints change"},
		{change.Found{Config: config, Differences: []string{"100% sure"}}, change.Install, "100% sure"},
		{behindIn("w1", change.Worker, "/etc/motd"), change.Install, "/etc/motd changes"},
		{change.Found{Config: config, Bare: true}, change.Install, "it is new"},
		{
			change.Found{Config: config, RebootPending: []string{"/etc/fstab"}},
			change.Reboot, "/etc/fstab has changed since it booted",
		},
		{change.Found{}, change.Destroy, "the config no longer has it"},
	}
	for _, c := range cases {
		running := change.Running{Kubernetes: "1.34.1", Machines: []change.Found{c.found}}
		plan := change.Towards(running, record.Record{Kubernetes: "1.34.1"})
		if plan.Effect != c.effect || !slices.Equal(plan.Machines[0].Reasons, []string{c.reason}) {
			t.Errorf("got %s for %q, want %s for %q", plan.Effect, plan.Machines[0].Reasons, c.effect, c.reason)
		}
	}
}

func TestTowardsLeavesOutWhatIsCurrent(t *testing.T) {
	running := change.Running{Kubernetes: "1.34.1", Machines: []change.Found{behindIn("w1", change.Worker)}}
	after := record.Record{Kubernetes: "1.34.1"}
	if plan := change.Towards(running, after); len(plan.Machines)+len(plan.Steps) > 0 || plan.Effect != change.None {
		t.Errorf("got %+v", plan)
	}
	running.ObjectsDiffer = true
	if plan := change.Towards(running, after); len(plan.Steps) != 1 || plan.Effect != change.Apply {
		t.Errorf("with objects that differ, got %+v", plan)
	}
}
