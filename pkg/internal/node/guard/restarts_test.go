package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/installed"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// restarting is a node that owes a restart, after which the program is away for some time.
type restarting struct {
	fixture
	restarter *restarter
	away      time.Duration
	signalled time.Time
}

func (n *restarting) isAway() bool {
	return !n.signalled.IsZero() && n.guard.now().Sub(n.signalled) < n.away
}

// newRestarting returns the nodes cp-1 and cp-2. They are dedicated etcd nodes if that is the program.
func newRestarting(t *testing.T, program string) []*restarting {
	cluster := kubetest.New(t)
	cluster.SetYAML("{apiVersion: v1, kind: ConfigMap, metadata: {name: known-good, namespace: kube-system}}")
	cluster.SetYAML(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: kube-system},
  data: {%s: %q}}`, record.ConfigMapName, record.DataKey, twoNodes))
	inEtcd := &controlplanetest.SharedValue{}
	var nodes []*restarting
	for _, name := range []string{"cp-1", "cp-2"} {
		n := &restarting{fixture: newFixture(t), away: 5 * time.Second}
		n.Cluster = cluster
		n.guard.node.Name = name
		n.plane = n.Plane(n.guard.node)
		n.guard.machine.EtcdRestartLock = inEtcd
		n.guard.machine.Terminate = func(int) error {
			n.signalled = n.guard.now()
			return nil
		}
		n.guard.machine.ProbeEtcd = func(context.Context) error {
			if n.isAway() {
				return syscall.ECONNREFUSED
			}
			return nil
		}
		n.Own[staticpod.APIServer].Intercept(func(kubetest.Request) kubetest.Failure {
			if n.isAway() {
				return kubetest.Down
			}
			return kubetest.Failure{}
		})
		if program == staticpod.Etcd {
			n.plane = nil
		}
		n.PutProcess(7, program, "--ca="+paths.Keys+"/"+program+"/etcd-ca.crt")
		check(t, installed.Journal{Restarts: []string{program}}.Write(n.Machine.Host))
		n.restarter = newRestarter(n.guard, n.plane)
		nodes = append(nodes, n)
	}
	return nodes
}

const twoNodes = "masters: [{name: cp-1, addresses: [192.0.2.10]}, {name: cp-2, addresses: [192.0.2.11]}]"

func TestNodesRestartOneAtATime(t *testing.T) {
	const api = staticpod.APIServer
	type nodes = []*restarting
	at := func(when int, event func(nodes)) func(int, nodes) {
		return func(second int, all nodes) {
			if second == when {
				event(all)
			}
		}
	}
	nothing := func(int, nodes) {}
	broken := at(0, func(all nodes) { all[0].away = time.Hour })
	for name, test := range map[string]struct {
		program string
		each    func(second int, all nodes)
		want    string // each restart, with its second
	}{
		"API servers":                    {api, nothing, "0 cp-1, 20 cp-2"},
		"dedicated etcd nodes":           {staticpod.Etcd, nothing, "0 cp-1, 20 cp-2"},
		"the file breaks the API server": {api, broken, "0 cp-1"},
		"the file breaks etcd":           {staticpod.Etcd, broken, "0 cp-1"},
		"etcd beside an API server waits for the kubelet": {staticpod.Etcd, at(0, func(all nodes) {
			for _, n := range all {
				n.restarter = newRestarter(n.guard, n.Plane(n.guard.node))
			}
		}), "15 cp-1, 35 cp-2"},
		"the file is fixed": {api, func(second int, all nodes) {
			broken(second, all)
			if second == 30 {
				all[0].away = 5 * time.Second
				check(t, installed.Journal{Restarts: []string{api}}.Write(all[0].Machine.Host))
			}
		}, "0 cp-1, 30 cp-1, 50 cp-2"},
		"the holder's guard is killed": {api, at(10, func(all nodes) {
			all[0].restarter = newRestarter(all[0].guard, all[0].plane)
		}), "0 cp-1, 25 cp-2"},
		"the holder has left the cluster": {api, at(0, func(all nodes) {
			all[0].publish(map[string]string{restartLockKey: "cp-0 kube-apiserver"})
		}), "0 cp-1, 20 cp-2"},
		"both find the lock free": {api, at(0, func(all nodes) {
			all[0].Cluster.Intercept(func(r kubetest.Request) kubetest.Failure {
				if r.Writes() {
					all[0].Cluster.Intercept(nil)
					all[0].publish(map[string]string{restartLockKey: "cp-2 kube-apiserver"})
				}
				return kubetest.Failure{}
			})
		}), "0 cp-2, 21 cp-1"},
		"an answer is lost": {api, at(0, func(all nodes) {
			all[0].Cluster.Fail(1, kubetest.LostAnswer, kubetest.Request.Writes)
		}), "1 cp-1, 21 cp-2"},
		"there is no API": {api, at(0, func(all nodes) {
			controlplanetest.Always(all[0].Cluster, kubetest.Down)
		}), "60 cp-1, 60 cp-2"},
		"an installation is unfinished": {api, at(0, func(all nodes) {
			check(t, installed.Journal{Unfinished: true, Restarts: []string{api}}.Write(all[0].Machine.Host))
		}), "0 cp-2"},
	} {
		all := newRestarting(t, test.program)
		var restarts []string
		for second := range 90 {
			test.each(second, all)
			for _, n := range all {
				_ = n.restarter.reconcile(t.Context()) // the guard's loop only logs an error
				if n.signalled.Equal(n.guard.now()) {
					restarts = append(restarts, fmt.Sprint(second, " ", n.guard.node.Name))
				}
				n.Host.Time.Advance(time.Second)
			}
		}
		if got := strings.Join(restarts, ", "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAGuardWithNoRestartsLeavesTheLockAlone(t *testing.T) {
	f := newFixture(t)
	f.publish(map[string]string{restartLockKey: "cp-2 etcd"})
	r := newRestarter(f.guard, f.plane)
	for range 3 {
		check(t, r.reconcile(t.Context()))
	}
	if requests := f.Cluster.Requests(); len(requests) != 1 || slices.ContainsFunc(requests, kubetest.Request.Writes) {
		t.Errorf("it sent %v", requests)
	}
}
