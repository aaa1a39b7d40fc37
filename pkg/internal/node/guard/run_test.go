package guard_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/guard"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// These tests run the whole guard on an installed node, in synctest's time.

const day = 24 * time.Hour

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rendered is a cluster's output.
type rendered struct {
	dir string
	at  time.Time
}

func runCLI(t *testing.T, args ...string) {
	t.Helper()
	var messages bytes.Buffer
	if cli.Run(t.Context(), args, cli.Streams{Out: &messages, Err: &messages}) != 0 {
		t.Fatal(&messages)
	}
}

// render makes a cluster with the control-plane node cp-1, the etcd member e0 and the worker w0.
func render(t *testing.T, hosting record.Hosting) rendered {
	dir := t.TempDir()
	config := fmt.Sprintf(`
apiVersion: renderer/v1
kind: ClusterConfig
name: test
kubernetes: "1.34"
pki: {keyAlgorithm: %s, certLifetime: 30d}
controlPlane: {hosting: %s, nodes: [{name: cp-1, address: 192.0.2.10}]}
etcd: {nodes: [{name: e0, address: 192.0.2.30}]}
pools: [{name: workers, nodes: [{name: w0, address: 192.0.2.20}]}]
`, record.ECDSAP256, hosting)
	check(t, os.WriteFile(dir+"/cluster.yaml", []byte(config), 0o600))
	runCLI(t, "--config", dir+"/cluster.yaml", "--out", dir+"/out")
	return rendered{dir + "/out", time.Now()}
}

// node is an installed machine of a running cluster.
type node struct {
	*controlplanetest.Fake
	t        *testing.T
	connects *atomic.Int32
}

// boot calls test at some time after the render.
func (r rendered) boot(t *testing.T, name string, after time.Duration, test func(*testing.T, node)) {
	root := t.TempDir()
	runCLI(t, "install", "--from", r.dir+"/machines/"+name+".ign", "--root", root)
	manifest, err := os.ReadFile(filepath.Join(r.dir, asset.Record))
	check(t, err)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(r.at.Add(after)))
		n := node{controlplanetest.New(t), t, new(atomic.Int32)}
		n.Host.Root = root
		n.Machine.Root = root
		n.Machine.Clock = clock.System{}
		connect := n.Machine.Connect
		n.Machine.Connect = func(id record.Identity, credentials kube.Credentials) (controlplane.Clients, error) {
			n.connects.Add(1)
			return connect(id, credentials)
		}
		n.Cluster.SetYAML(string(manifest), "{apiVersion: v1, kind: Node, metadata: {name: cp-1}}")
		n.PutProcess(7, "kube-scheduler", "--kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig")
		test(t, n)
	})
}

func (n node) guardFor(duration time.Duration) error {
	ctx, cancel := context.WithTimeout(n.t.Context(), duration)
	defer cancel()
	return guard.Run(ctx, n.Machine, n.Logger())
}

func (n node) reissued() int { return strings.Count(n.Logged(), "reissued a certificate") }

func TestRenewal(t *testing.T) {
	output := render(t, record.SelfHosted)
	for name, test := range map[string]struct {
		node     string
		age      time.Duration
		api      kubetest.Failure
		reissued int
		restarts bool
	}{
		"not due":                   {node: "cp-1", age: 19 * day},
		"in the last third":         {node: "cp-1", age: 21 * day, reissued: 8},
		"ten minutes left":          {node: "cp-1", age: 30*day - 10*time.Minute, reissued: 8},
		"five minutes left":         {node: "cp-1", age: 30*day - 5*time.Minute, reissued: 8, restarts: true},
		"expired, and with no API":  {node: "cp-1", age: 40 * day, api: kubetest.Timeout, reissued: 8, restarts: true},
		"expired on an etcd member": {node: "e0", age: 40 * day, reissued: 2},
	} {
		t.Run(name, func(t *testing.T) {
			output.boot(t, test.node, test.age, func(t *testing.T, n node) {
				controlplanetest.Always(n.Cluster, test.api)
				check(t, n.guardFor(4*time.Second))
				if n.reissued() != test.reissued {
					t.Errorf("want %d certificates reissued, got:\n%s", test.reissued, n.Logged())
				}
				for what, got := range map[string]bool{
					"the kubelet":             len(n.Host.SystemctlCalls()) > 0,
					"the scheduler":           slices.Contains(n.Terminated(), 7),
					"the guard's connections": n.connects.Load() > 1,
				} {
					if got != test.restarts {
						t.Errorf("%s restarted: got %t", what, got)
					}
				}
				if test.node == "e0" && n.connects.Load() > 0 {
					t.Error("an etcd member connected to the API")
				}
			})
		})
	}
}

func TestCertificatesFollowTheClustersRecord(t *testing.T) {
	render(t, record.SelfHosted).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		configMap := kubetest.Read[corev1.ConfigMap](n.Cluster, kube.SystemConfigMaps+"/"+record.ConfigMapName)
		configMap.Data[record.DataKey] += "extraSANs: [new.test]\n"
		n.Cluster.Set(&configMap)
		rec, err := record.Parse(configMap.Data)
		check(t, err)
		certified := func() string {
			return kubetest.Read[corev1.Node](n.Cluster, kube.Nodes+"/cp-1").Annotations[record.CertifiedAnnotation]
		}
		servesNewName := func() bool {
			cert, err := pki.ParseCert([]byte(n.Host.Text(paths.Keys + "/kube-apiserver/apiserver.crt")))
			check(t, err)
			return cert.VerifyHostname("new.test") == nil
		}

		n.Host.FailChange(2) // the record is saved, and the certificate is not
		check(t, n.guardFor(time.Second))
		if certified() != "" || servesNewName() {
			t.Fatalf("after a failed write, the Node is marked %q", certified())
		}

		check(t, n.guardFor(7*time.Second))
		if certified() != rec.CertificateDigest() || !servesNewName() || n.reissued() != 1 {
			t.Errorf("the Node is marked %q, and the log says:\n%s", certified(), n.Logged())
		}
		labels := kubetest.Read[corev1.Node](n.Cluster, kube.Nodes+"/cp-1").Labels
		if _, labelled := labels[record.ControlPlaneRole]; !labelled {
			t.Errorf("the Node's labels are %v", labels)
		}
		if writes := slices.DeleteFunc(n.Cluster.Requests(), isRead); len(writes) != 2 {
			t.Errorf("want one write for the certificates and one for the files, got %v", writes)
		}

		configMap.Data[record.DataKey] = "damaged"
		n.Cluster.Set(&configMap)
		check(t, n.guardFor(time.Second))
		if saved := n.Host.Text(paths.LastRecord); !strings.Contains(saved, "new.test") || !servesNewName() {
			t.Errorf("a damaged record replaced the saved one: %s", saved)
		}
	})
}

func isRead(r kubetest.Request) bool { return !r.Writes() }

func TestOnlyASelfHostedControlPlaneIsRecovered(t *testing.T) {
	for hosting, want := range map[record.Hosting]int{record.SelfHosted: 3, record.Static: 0} {
		render(t, hosting).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
			for _, server := range n.Own {
				controlplanetest.Always(server, kubetest.Down)
			}
			check(t, n.guardFor(7*time.Second))
			if got := strings.Count(n.Running(), staticpod.BootstrapPrefix); got != want {
				t.Errorf("%s: the kubelet has %q", hosting, n.Running())
			}
			watches := func(r kubetest.Request) bool { return r.Verb == kubetest.Watch }
			if !slices.ContainsFunc(n.Cluster.Requests(), watches) {
				t.Errorf("%s: certificate requests are not watched", hosting)
			}
		})
	}
}

func TestTheGuardRefusesAWorker(t *testing.T) {
	render(t, record.SelfHosted).boot(t, "w0", time.Minute, func(t *testing.T, n node) {
		err := n.guardFor(time.Second)
		if _, badInput := diag.As(err); !badInput || !strings.Contains(err.Error(), "w0 is neither") {
			t.Errorf("got %v", err)
		}
	})
}
