package deploy_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	unmanagedPod = `{apiVersion: v1, kind: Pod, metadata: {name: by-hand, namespace: default},
  spec: {nodeName: w1}, status: {phase: Running}}`
	unmanagedPath = "/api/v1/namespaces/default/pods/by-hand"
)

func TestOnlyTheKubeletAndTheRuntimeNeedADrain(t *testing.T) {
	cases := []struct {
		name   string
		edit   func(*spec)
		drains bool
	}{
		{"a kubelet setting", func(m *spec) { m.kubelet = "new" }, true},
		{"the runtime's config", func(m *spec) { m.files[paths.ContainerdConfig] = "new" }, true},
		{"a file", func(m *spec) { m.files["/etc/motd"] = "new" }, false},
		{"a unit", func(m *spec) { m.units["backup.service"] = "/bin/backup" }, false},
		{"a label", func(m *spec) { m.labels = []string{"a=1"} }, false},
	}
	for _, c := range cases {
		onCluster(t, small, func(t *testing.T, f *fleet) {
			c.edit(f.one("w1"))
			r := f.converges(plain)
			want := "install w1"
			if c.drains {
				want = "cordon w1, evict web-1, install w1, uncordon w1"
			}
			wantEqual(t, c.name, r.did("cordon evict install uncordon"), want)
			wantEqual(t, c.name+" in the plan", strings.Contains(r.plan, "is drained first"), c.drains)
		})
	}
}

func TestADrainWaitsForTheBudgetAndLeavesAnUnmanagedPod(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.server.SetYAML(unmanagedPod)
		f.setKubelet("w", "new")
		r := f.converges(plain)
		wantText(t, r.log, "disruption budget", "leaving the pod default/by-hand")
		wantEqual(t, "the unmanaged pod is there", f.server.Has(unmanagedPath), true)
	})
}

func TestABudgetThatAllowsNothingStopsItWithTheNodeOpen(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.web.minAvailable = f.web.replicas
		f.wait(2 * time.Second)
		f.setKubelet("w", "new")
		f.fails(plain, "w1: ", "disruption budget").wantDid("cordon evict install uncordon", "cordon w1, uncordon w1")
	})
}

func TestSomeoneElsesCordonStays(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.editNode("w2", func(node *corev1.Node) { node.Spec.Unschedulable = true })
		f.setKubelet("w", "new")
		r := f.succeeds(plain)
		r.wantDid("cordon install uncordon", "cordon w1, install w1, uncordon w1, install w2",
			"cordon w3, install w3, uncordon w3")
		wantEqual(t, "cordoned", f.node("w2").Spec.Unschedulable, true)
		wantEqual(t, "next plan", f.succeeds(plain).plan, "Nothing to do.\n")
	})
}

func TestTheOnlyWorkerKeepsItsPodsOverARestart(t *testing.T) {
	onCluster(t, "cp1 w1", func(t *testing.T, f *fleet) {
		f.mustServe = false
		f.setKubelet("w", "new")
		r := f.converges(plain)
		r.wantDid("cordon evict install", "install w1")
		wantText(t, r.log, "no other node would take its pods")
	})
}

func TestADrainOutlastsFailuresOfTheAPI(t *testing.T) {
	for _, failure := range []kubetest.Failure{kubetest.LostAnswer, {Code: http.StatusConflict}} {
		onCluster(t, small, func(t *testing.T, f *fleet) {
			var writes int
			f.server.Intercept(func(r kubetest.Request) kubetest.Failure {
				if !r.Writes() || !strings.HasPrefix(r.Path, kube.Nodes) {
					return kubetest.Failure{}
				}
				writes++
				if writes%2 == 0 {
					return kubetest.Failure{}
				}
				return failure
			})
			f.setKubelet("w", "new")
			f.converges(plain).wantDid("install", each("install *", "w1 w2 w3"))
		})
	}
}

func TestMaxUnavailable(t *testing.T) {
	for limit, want := range map[string]int{"1": 1, "2": 2, "50%": 3, "10%": 1} {
		onCluster(t, stacked+" w4 w5 w6", func(t *testing.T, f *fleet) {
			f.web.minAvailable = 0
			f.setKubelet("", "new")
			r := f.converges(deploy.Options{MaxUnavailable: intstr.Parse(limit)})
			wantText(t, r.did("cordon uncordon"), each("cordon *, uncordon *", "cp1 cp2 cp3"))
			var cordoned, most int
			for _, event := range r.events {
				cordoned += map[string]int{"cordon": 1, "uncordon": -1}[strings.Fields(event)[0]]
				most = max(most, cordoned)
			}
			wantEqual(t, "cordoned at once with "+limit, most, want)
		})
	}
}

func TestARebootWaitsToBeAllowed(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		const owed = "run this again with --reboot, for cp1, cp2, cp3, w1, w2, w3"
		f.setFile("", networkFile, "new")
		r := f.succeeds(plain)
		r.wantDid("cordon install reboot", each("install *", stacked))
		wantText(t, r.log, owed)

		for _, options := range []deploy.Options{plain, dryRun} {
			r = f.succeeds(options)
			r.wantUntouched()
			wantText(t, r.log, owed)
		}
		f.converges(reboot).wantDid("cordon install reboot uncordon", each("cordon *, reboot *, uncordon *", stacked))
	})
}

func TestAnInstallAndItsRebootShareADrain(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.setFile("w1", networkFile, "new")
		f.setKubelet("w", "new")
		f.converges(reboot).wantDid("cordon install reboot",
			"cordon w1, install w1, reboot w1", each("cordon *, install *", "w2 w3"))
	})
}

func TestAWorkerIsFoundAtItsNewAddressAfterTheReboot(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.one("w1").address = netip.MustParseAddr("192.0.2.200")
		f.setFile("w1", networkFile, "192.0.2.200")
		f.converges(reboot).wantDid("apply install reboot uncordon", "apply, install w1, reboot w1, uncordon w1")
		wantEqual(t, "address", f.host("w1").address, f.one("w1").address)
	})
}
