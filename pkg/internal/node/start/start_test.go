package start_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestABootstrap(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	plane := w.Plane(controlplanetest.Identity())
	var apiServerPod string
	applied := map[int]int{}
	w.hook = func(r kubetest.Request) kubetest.Failure {
		if r.Verb == kubetest.Apply {
			applied[w.step]++
		}
		beforeHandOver := w.step < 5
		unlock, err := plane.TryLock()
		check(t, err)
		if unlock != nil {
			unlock()
		}
		if locked := unlock == nil; locked != beforeHandOver || (w.Running() == allBootstrapPods) != beforeHandOver {
			t.Fatalf("in step %d, locked is %t and the kubelet has %q", w.step, locked, w.Running())
		}
		if beforeHandOver {
			apiServerPod = w.Host.Text(paths.StaticPods + "/bootstrap-kube-apiserver.yaml")
		}
		return kubetest.Failure{}
	}
	w.mustFinish(w.output.Revision)

	want := map[int]int{3: len(w.output.Objects[asset.Manifests]), 7: 1}
	if !maps.Equal(applied, want) || !w.Cluster.Has(addon) {
		t.Errorf("objects applied in each step: got %v, want %v", applied, want)
	}
	if !strings.Contains(apiServerPod, paths.Keys) || strings.Contains(apiServerPod, paths.BootstrapKeys) {
		t.Errorf("the bootstrap API server does not mount the permanent keys:\n%s", apiServerPod)
	}
	w.expectSaid("starting a bootstrap pod (pod: bootstrap-kube-apiserver")
	w.expectSaid("step 8 of 8")
	w.expectSaid("the cluster test is up")
}

func TestTheHandOverEndsWithTheBootstrapProcesses(t *testing.T) {
	const (
		apiServerKeys = "--etcd-cafile=" + paths.Keys + "/kube-apiserver/etcd-ca.crt"
		schedulerKeys = "--kubeconfig=" + paths.Keys + "/kube-scheduler/kubeconfig"
		mirror        = "bootstrap-kube-apiserver-cp-1"
	)
	s := render(t, record.SelfHosted, "")
	for _, test := range []struct {
		process     []string
		isBootstrap bool
	}{
		{[]string{"kube-apiserver", apiServerKeys, "--bind-address=192.0.2.10"}, true},
		{[]string{"kube-scheduler", "--secure-port=0", schedulerKeys}, true},
		{[]string{"kube-apiserver", apiServerKeys, "--bind-address=0.0.0.0"}, false},
		{[]string{"kube-scheduler", "--secure-port=10259", schedulerKeys}, false},
		{[]string{"kube-scheduler", "--secure-port=0", "--kubeconfig=/of/a/workload"}, false},
	} {
		w := s.boot(t)
		w.PutProcess(7, test.process...)
		w.Cluster.SetYAML(`{apiVersion: v1, kind: Pod, spec: {nodeName: cp-1},
  metadata: {name: ` + mirror + `, namespace: kube-system, labels: {tier: bootstrap-control-plane}}}`)
		err := w.start(t.Context(), time.Second)
		waited := strings.Contains(fmt.Sprint(err), "the pod bootstrap-"+test.process[0]+" still runs")
		if waited != test.isBootstrap || (err == nil) == test.isBootstrap {
			t.Errorf("beside %q: got %v", test.process, err)
		}
		if kept := w.Cluster.Has(systemPods + mirror); kept != test.isBootstrap {
			t.Errorf("beside %q: the mirror pod is kept: %t", test.process, kept)
		}
	}
}

func TestARerunChangesNothing(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	w.mustFinish(w.output.Revision)
	w.mustFinish(w.output.Revision)
	if files := w.Host.TakeChanges(); len(files) > 0 || len(w.writes()) > 0 {
		t.Errorf("it changed %v, and sent %v", files, w.writes())
	}
}

func TestRejoiningDoesNotRollTheClusterBack(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	w.mustFinish(w.output.Revision)
	w.setRecorded(record.RevisionKey, "later")
	w.setRecorded(record.PoolsPendingKey, "true")
	w.Cluster.Remove(addon)
	// The node was reimaged, so its own API server starts only after a bootstrap one.
	w.Own[staticpod.APIServer].Fail(3, kubetest.Down, func(kubetest.Request) bool { return true })
	w.mustFinish("later")
	if writes := w.writes(); len(writes) > 0 {
		t.Errorf("it sent %v", writes)
	}
	w.expectSaid("starting a bootstrap pod (pod: bootstrap-kube-apiserver")
	w.expectSaid("is at revision later; nothing of this output")
}

func TestAStaticControlPlaneNeedsNoBootstrapPod(t *testing.T) {
	w := render(t, record.Static, "").boot(t)
	controlplanetest.Always(w.Own[staticpod.Scheduler], kubetest.Down)
	w.PutPodLog(staticpod.Scheduler, 0, "unknown flag")
	err := w.start(t.Context(), time.Second)
	const want = "the pod kube-scheduler is not ready: its log ends: unknown flag"
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	if pods := w.Running(); pods != "" {
		t.Errorf("the kubelet was given %s", pods)
	}
	controlplanetest.Always(w.Own[staticpod.Scheduler], kubetest.Failure{})
	w.mustFinish(w.output.Revision)
}

func TestWithNoPodNetworkNoNodeIsWaitedFor(t *testing.T) {
	w := render(t, record.SelfHosted, "network: {provider: none}").boot(t)
	w.node.Status.Conditions = nil
	w.Cluster.Set(w.node)
	w.mustFinish(w.output.Revision)
	if !w.Cluster.Has(addon) {
		t.Error("the add-on, which may be the network, is not applied")
	}
}

func TestPoolsWaitForClusterAPI(t *testing.T) {
	w := renderFile(t, "../../../../examples/aws/cluster.yaml").boot(t)
	hasPools := func() bool {
		return strings.Contains(strings.Join(w.Cluster.Paths(), " "), "/machinedeployments/")
	}
	w.mustFinish(w.output.Revision)
	w.expectSaid("Cluster API is not installed")
	if w.recorded(record.PoolsPendingKey) != "true" || hasPools() {
		t.Fatal("the pools are not pending")
	}

	for _, o := range w.output.Objects[asset.Pools] {
		if kind := o.GroupVersionKind(); strings.HasSuffix(kind.Group, "x-k8s.io") && !definedBy(w.output, kind) {
			w.Cluster.SetYAML(fmt.Sprintf(definition, kind.Group, kind.Version, kind.Kind, strings.ToLower(kind.Kind)))
		}
	}
	w.mustFinish(w.output.Revision)
	if w.recorded(record.PoolsPendingKey) != "false" || !hasPools() {
		t.Error("a rerun with Cluster API did not apply the pools")
	}
	for _, r := range w.writes() {
		if r.Resource == "daemonsets" {
			t.Errorf("the rerun also sent %v", r)
		}
	}
}

func definedBy(output *apply.Assets, kind schema.GroupVersionKind) bool {
	return object.Defines(slices.Concat(output.Objects[asset.Manifests], output.Objects[asset.Pools]), kind.GroupKind())
}

const definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]ss}
  versions: [{name: %[2]s, served: true, subresources: {status: {}}}]
`

func TestTheWrongHostIsRefused(t *testing.T) {
	s := render(t, record.SelfHosted, "")
	for _, test := range []struct{ file, old, new, want string }{
		{paths.ClusterCA, "BEGIN", "OTHER", "another CA"},
		{paths.IdentityFile, "name: cp-1", "name: cp-2", "first control-plane node, cp-1, and this is cp-2"},
		{paths.IdentityFile, "192.0.2.10", "192.0.2.11", "an older render"},
		{paths.IdentityFile, string(record.SelfHosted), string(record.Static), "an older render"},
		{paths.IdentityFile, "hosting:", "other:", "cp-1 is not one"},
	} {
		w := s.boot(t)
		w.Host.Put(test.file, strings.ReplaceAll(w.Host.Text(test.file), test.old, test.new))
		err := w.start(t.Context(), time.Second)
		if _, badInput := diag.As(err); !badInput || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want bad input with %q", err, test.want)
		}
		if w.Running() != "" || len(w.Cluster.Requests()) > 0 {
			t.Errorf("%s: it went on regardless", test.want)
		}
	}
}
