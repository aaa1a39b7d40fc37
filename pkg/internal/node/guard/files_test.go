package guard

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/installed"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// specNaming returns the fields of a pod that names a file in /keys.
func specNaming(file string) string {
	return fmt.Sprintf(`nodeName: cp-1, volumes: [{name: keys, hostPath: {path: /keys}}],
  containers: [{name: a, command: [a, --file=%s], volumeMounts: [{name: keys, mountPath: /keys}]}]`, file)
}

func newFilesFixture(t *testing.T) (fixture, fileKeeper) {
	f := newFixture(t)
	f.Cluster.SetYAML("{apiVersion: v1, kind: Node, metadata: {name: cp-1}}")
	f.Host.Put("/keys/retired", "text")
	check(t, installed.Journal{Retired: []string{"/keys/retired"}}.Write(f.Machine.Host))
	return f, fileKeeper{guard: f.guard, api: f.plane.API}
}

func TestARetiredFileOutlivesEveryPodThatNamesIt(t *testing.T) {
	onDisk := func(place controlplane.Place, file string) func(fixture) {
		return func(f fixture) { f.Host.Put(place.File("a"), "{kind: Pod, spec: {"+specNaming(file)+"}}") }
	}
	refuse := func(resource string) func(fixture) {
		return func(f fixture) {
			f.Cluster.Fail(1, kubetest.Failure{Code: http.StatusForbidden}, func(r kubetest.Request) bool {
				return r.Resource == resource
			})
		}
	}
	for name, test := range map[string]struct {
		arrange func(fixture)
		stays   bool
	}{
		"no pod":                    {func(fixture) {}, false},
		"a pod that names another":  {onDisk(controlplane.Running, "/keys/other"), false},
		"a running pod":             {onDisk(controlplane.Running, "/keys/retired"), true},
		"a known-good pod":          {onDisk(controlplane.KnownGood, "/keys/retired"), true},
		"a rendered pod":            {onDisk(controlplane.Rendered, "/keys/retired"), true},
		"pods cannot be listed":     {refuse("pods"), true},
		"DaemonSets cannot be read": {refuse("daemonsets"), true},
		"a pod's config file": {func(f fixture) {
			f.Host.Put("/keys/config", "path: /keys/retired")
			onDisk(controlplane.Running, "/keys/config")(f)
		}, true},
		"a self-hosted pod": {func(f fixture) {
			f.Cluster.SetYAML("{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: kube-system}, " +
				"spec: {" + specNaming("/keys/retired") + "}}")
		}, true},
		"a DaemonSet between two pods": {func(f fixture) {
			f.Cluster.SetYAML("{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {" +
				specNaming("/keys/retired") + "}}}, metadata: {name: kube-scheduler, namespace: kube-system}}")
		}, true},
		"an unfinished installation": {func(f fixture) {
			check(t, installed.Journal{Unfinished: true, Retired: []string{"/keys/retired"}}.Write(f.Machine.Host))
		}, true},
	} {
		f, keeper := newFilesFixture(t)
		test.arrange(f)
		err := keeper.reconcile(t.Context())
		if got := f.Host.Exists("/keys/retired"); got != test.stays {
			t.Errorf("%s: the file stays is %t; the error is %v", name, got, err)
		}
	}
}

func TestAFileThatIsRetiredDuringALookStaysWhileTheNodeListsIt(t *testing.T) {
	f, keeper := newFilesFixture(t)
	f.Host.Put("/keys/later", "text")
	f.Cluster.Intercept(func(r kubetest.Request) kubetest.Failure {
		if r.Resource == "pods" {
			check(t, installed.Journal{Retired: []string{"/keys/later", "/keys/retired"}}.Write(f.Machine.Host))
		}
		return kubetest.Failure{}
	})
	check(t, keeper.reconcile(t.Context()))
	if !f.Host.Exists("/keys/later") || f.Host.Exists("/keys/retired") {
		t.Error("the first look is to remove only the file that it took off the list")
	}
	f.Cluster.Intercept(nil)
	check(t, keeper.reconcile(t.Context()))
	if f.Host.Exists("/keys/later") {
		t.Error("the second look left the file")
	}
}

func TestTheNodeListsTheFilesThatAPodMayCountOn(t *testing.T) {
	f, keeper := newFilesFixture(t)
	f.Host.Put(paths.Inventory, "/keys/b\n/keys/a\n/keys/deleted\n"+paths.Config+"\n")
	for _, name := range []string{"/keys/a", "/keys/b", paths.Config} {
		f.Host.Put(name, "text")
	}
	check(t, keeper.reconcile(t.Context()))
	node := kubetest.Read[corev1.Node](f.Cluster, kube.Nodes+"/cp-1")
	if got := node.Annotations[record.FilesAnnotation]; got != "/keys/a\n/keys/b" {
		t.Errorf("got %q", got)
	}
	f.Cluster.ClearRequests()
	check(t, keeper.reconcile(t.Context()))
	if requests := f.Cluster.Requests(); len(requests) != 1 {
		t.Errorf("with nothing to do it sent %v", requests)
	}
}
