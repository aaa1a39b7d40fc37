package start_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/start"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	allBootstrapPods = "bootstrap-kube-apiserver bootstrap-kube-controller-manager bootstrap-kube-scheduler"
	daemonSets       = "/apis/apps/v1/namespaces/kube-system/daemonsets/"
	systemPods       = "/api/v1/namespaces/kube-system/pods/"
	clusterConfig    = kube.SystemConfigMaps + "/" + record.ConfigMapName
	addon            = "/api/v1/namespaces/default/configmaps/addon"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is an output, and the root directory of its first control-plane node as installed.
type site struct {
	output *apply.Assets
	first  host.Host
}

// render makes a cluster of one node and one add-on. more has further top-level keys.
func render(t *testing.T, hosting record.Hosting, more string) site {
	dir := t.TempDir()
	config := fmt.Sprintf(`
apiVersion: renderer/v1
kind: ClusterConfig
name: test
kubernetes: "1.34"
pki: {keyAlgorithm: %s}
addons: [addon.yaml]
controlPlane: {hosting: %s, nodes: [{name: cp-1, address: 192.0.2.10}]}
%s`, record.ECDSAP256, hosting, more)
	const manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: addon, namespace: default}\n"
	check(t, os.WriteFile(dir+"/cluster.yaml", []byte(config), 0o600))
	check(t, os.WriteFile(dir+"/addon.yaml", []byte(manifest), 0o600))
	return renderFile(t, dir+"/cluster.yaml")
}

func renderFile(t *testing.T, config string) site {
	run := func(args ...string) {
		var messages bytes.Buffer
		if cli.Run(t.Context(), args, cli.Streams{Out: &messages, Err: &messages}) != 0 {
			t.Fatal(&messages)
		}
	}
	out := t.TempDir()
	run("--config", config, "--out", out)
	files, err := outdir.Read(t.Context(), out, func(string) {})
	check(t, err)
	output, err := apply.NewAssets(out, files)
	check(t, err)
	root := t.TempDir()
	run("install", "--from", out+"/machines/"+output.Record.ControlPlaneNodes[0].Name+".ign", "--root", root)
	return site{output, host.Host{Root: root}}
}

// world is a new first control-plane node and its cluster, where all goes well: the API answers while some
// API server runs, and a program's own pod runs as soon as its DaemonSet exists.
type world struct {
	*controlplanetest.Fake
	t      *testing.T
	output *apply.Assets
	node   *corev1.Node
	// hook may fail a request to the API.
	hook func(kubetest.Request) kubetest.Failure
	// said has the lines of the last run, and step the step that it is at.
	said []string
	step int
}

func (s site) boot(t *testing.T) *world {
	w := &world{Fake: controlplanetest.New(t), t: t, output: s.output, node: &corev1.Node{}}
	for _, name := range []string{paths.IdentityFile, paths.ClusterCA} {
		text, err := s.first.ReadFile(name)
		check(t, err)
		w.Host.Put(name, string(text))
	}
	w.node.Name = s.output.Record.ControlPlaneNodes[0].Name
	w.node.Labels = map[string]string{record.ControlPlaneLabel: "", corev1.LabelOSStable: "linux"}
	w.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	w.Cluster.Set(w.node)
	w.Cluster.RunControllers(true)

	runs := func(program string) bool {
		return s.output.Record.Hosting == record.Static || w.Cluster.Has(daemonSets+program)
	}
	for program, server := range w.Own {
		server.Intercept(func(kubetest.Request) kubetest.Failure {
			if !runs(program) {
				return kubetest.Down
			}
			return kubetest.Failure{}
		})
	}
	w.Cluster.Intercept(func(r kubetest.Request) kubetest.Failure {
		if !strings.Contains(w.Running(), "bootstrap-kube-apiserver") && !runs(staticpod.APIServer) {
			return kubetest.Down
		}
		if w.hook == nil {
			return kubetest.Failure{}
		}
		return w.hook(r)
	})
	return w
}

// start runs `render start` with a timeout.
func (w *world) start(ctx context.Context, timeout time.Duration) error {
	w.said = nil
	w.step = 0
	w.Cluster.ClearRequests()
	w.Host.TakeChanges()
	w.Machine.Clock = clocktest.New(timeout)
	return start.Run(ctx, w.Machine, w.output, func(format string, args ...any) {
		line := fmt.Sprintf(format, args...)
		if strings.HasPrefix(line, "step ") {
			w.step++
		}
		w.said = append(w.said, line)
	})
}

// mustFinish runs `render start`, which has to leave no bootstrap pod and record this revision.
func (w *world) mustFinish(revision string) {
	w.t.Helper()
	if err := w.start(w.t.Context(), time.Hour); err != nil {
		w.t.Fatalf("%v, after:\n%s", err, strings.Join(w.said, "\n"))
	}
	if pods := w.Running(); pods != "" {
		w.t.Errorf("the kubelet still has %s", pods)
	}
	if got := w.recorded(record.RevisionKey); got != revision || w.recorded(record.BootstrappedKey) != "true" {
		w.t.Errorf("the cluster is not recorded as bootstrapped at %s, but at %q", revision, got)
	}
}

func (w *world) recorded(key string) string {
	if !w.Cluster.Has(clusterConfig) {
		return ""
	}
	return kubetest.Read[corev1.ConfigMap](w.Cluster, clusterConfig).Data[key]
}

func (w *world) setRecorded(key, value string) {
	configMap := kubetest.Read[corev1.ConfigMap](w.Cluster, clusterConfig)
	configMap.Data[key] = value
	w.Cluster.Set(&configMap)
}

func (w *world) expectSaid(want string) {
	w.t.Helper()
	if text := strings.Join(w.said, "\n"); !strings.Contains(text, want) {
		w.t.Errorf("%q is not in:\n%s", want, text)
	}
}

func (w *world) writes() []kubetest.Request {
	return slices.DeleteFunc(w.Cluster.Requests(), func(r kubetest.Request) bool { return !r.Writes() })
}
