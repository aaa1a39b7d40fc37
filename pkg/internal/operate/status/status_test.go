package status_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
	"github.com/renderer/renderer/pkg/internal/operate/status"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

type site = surveytest.Site

// healthy returns a cluster whose control plane has its pods.
func healthy(t *testing.T, assets *apply.Assets) *site {
	s := surveytest.New(t, assets)
	for _, o := range assets.Objects[asset.Manifests] {
		if o.ID().Kind == "DaemonSet" {
			s.API.Set(o.Unstructured())
		}
	}
	s.API.Reconcile()
	return s
}

func take(t *testing.T, s *site, assets *apply.Assets) status.Status {
	t.Helper()
	build := func(string) string { return surveytest.Build }
	found, err := status.Checker{Surveyor: s.Surveyor(assets), Build: build, Now: time.Now()}.Check(t.Context())
	check(t, err)
	return found
}

// states returns those of the machines that are not ok, by name.
func states(found status.Status) string {
	var all []string
	for _, m := range found.Machines {
		if m.State != "ok" {
			all = append(all, m.Name+": "+m.State)
		}
	}
	return strings.Join(all, "; ")
}

func unit(state string, log ...string) survey.Unit {
	active, sub, _ := strings.Cut(state, " ")
	return survey.Unit{Active: active, Sub: sub, Log: log}
}

func notReady(message string) func(*corev1.Node) {
	return func(node *corev1.Node) {
		node.Status.Conditions[0].Status = corev1.ConditionFalse
		node.Status.Conditions[0].Message = message
	}
}

func TestAHealthyCluster(t *testing.T) {
	assets := render(t, cluster)
	found := take(t, healthy(t, assets), assets)
	varying := strings.NewReplacer(assets.Revision, "REVISION", found.Certificates.State, "good")
	text := varying.Replace(string(found.Text()))
	for _, m := range found.Machines {
		text = strings.ReplaceAll(text, m.WantedRevision, "revision-"+m.Name+".")
	}
	wantEqual(t, `Cluster: demo
Bootstrap: finished
API: answers at https://api.example.com:6443
Objects: at the revision REVISION
etcd: 1 of 1 members healthy
Control plane: 1 of 1 nodes healthy
Certificates: good

MACHINE  ROLE           ADDRESS     WANTED        ACTUAL        STATE
e0       etcd           192.0.2.5   revision-e0.  revision-e0.  ok
m0       control-plane  192.0.2.10  revision-m0.  revision-m0.  ok
w0       worker         192.0.2.20  revision-w0.  revision-w0.  ok
w1       worker         192.0.2.21  revision-w1.  revision-w1.  ok
`, text)
	wantIn(t, found.Certificates.State, "good until 20")
	wantEqual(t, true, found.OK)
}

func TestWhatIsOffAboutAMachine(t *testing.T) {
	const kubelet = "kubelet.service"
	assets := render(t, cluster)
	for name, c := range map[string]struct {
		change       func(*site)
		states, text string
	}{
		"edited": {
			func(s *site) { s.Hosts[w0].Put(paths.KubeletConfig, "mine") },
			"w0: edited", "\nw0:\n  /etc/kubernetes/kubelet.yaml was edited on the machine\n",
		},
		"deleted": {
			func(s *site) { s.Hosts[w0].Delete(paths.ContainerdConfig) },
			"w0: edited", "config.toml was deleted on the machine",
		},
		"edited, with no receipt": {func(s *site) {
			s.Hosts[w0].Put(paths.KubeletConfig, "mine")
			s.Hosts[w0].Delete(paths.Receipt)
		}, "w0: behind", "kubelet.yaml is behind the config, or was edited on the machine"},
		"left over": {
			func(s *site) { s.Hosts[w0].Install(paths.Inventory, "/etc/\x1bold\n", "/etc/\x1bold\n") },
			"w0: behind", "/etc/ old is left over from an earlier config",
		},
		"another build": {
			func(s *site) { s.Hosts[m0].Build = "" }, "m0: behind", "it does not have this build of render",
		},
		"a restart is owed": {
			func(s *site) { s.Hosts[m0].Put(paths.InstallJournal, "restarts: [kube-scheduler]") },
			"m0: behind", "kube-scheduler has yet to restart",
		},
		"reboot pending": {
			func(s *site) { s.Hosts[w0].Put(paths.RebootMark, "/etc/a\n/etc/b\n") },
			"w0: reboot pending", "a reboot puts into effect: /etc/a, /etc/b",
		},
		"a failed unit, whose lines come once": {func(s *site) {
			s.Hosts[w0].Units[kubelet] = unit("activating auto-restart", "starting", "bad flag")
			s.EditNode("w0", notReady("silent"))
		}, "w0: failed unit, not Ready", "  kubelet.service is activating (auto-restart)\n" +
			"    | starting\n    | bad flag\n  its Node is not Ready: silent\n\x00"},
		"a stopped unit": {
			func(s *site) { s.Hosts[m0].Units["render-guard.service"] = unit("inactive dead") },
			"m0: stopped unit", "render-guard.service is inactive (dead)",
		},
		"systemd says nothing": {
			func(s *site) { clear(s.Hosts[e0].Units) }, "e0: no systemd", "systemctl says nothing of its units",
		},
		"a failed unit of someone else's": {
			func(s *site) { s.Hosts[w0].Units["other.service"] = unit("failed failed") },
			"", "  note: other.service is failed; it is not of the config\n",
		},
		"off": {
			func(s *site) { delete(s.Hosts, w1) },
			"w1: unreachable", "ssh to core@192.0.2.21 failed: No route to host",
		},
		"bare": {func(s *site) { s.Hosts[w1] = surveytest.Bare() }, "w1: not installed", "it has no config yet"},
		"another machine": {
			func(s *site) { s.Hosts[w1] = s.Hosts[w0] }, "w1: cannot take its config", "is w0 of this cluster",
		},
		"no Node": {func(s *site) {
			s.API.Remove(kube.Nodes + "/w0")
			s.Hosts[w0].Units[kubelet] = unit("active running", "Unauthorized")
		}, "w0: no Node", "its kubelet has not registered\n    | Unauthorized\n"},
		"no pod network yet": {
			func(s *site) { s.EditNode("w0", notReady("NetworkPluginNotReady")) }, "w0: not Ready", "NetworkPlugin",
		},
		"a label is gone": {
			func(s *site) { s.EditNode("w0", func(node *corev1.Node) { node.Labels = nil }) },
			"w0: behind", "its Node lacks the label node.kubernetes.io/pool=workers",
		},
		"cordoned by someone": {
			func(s *site) { s.EditNode("w0", func(node *corev1.Node) { node.Spec.Unschedulable = true }) },
			"", "note: someone has cordoned its Node",
		},
		"cordoned by a deploy": {func(s *site) {
			s.EditNode("w0", func(node *corev1.Node) { node.Annotations[survey.CordonAnnotation] = "true" })
		}, "w0: being deployed", "has not found it healthy yet"},
	} {
		t.Run(name, func(t *testing.T) {
			s := healthy(t, assets)
			c.change(s)
			found := take(t, s, assets)
			wantEqual(t, c.states, states(found))
			wantEqual(t, c.states == "", found.OK)
			wantIn(t, string(found.Text())+"\x00", c.text)
		})
	}
}

func TestWhatIsOffAboutTheCluster(t *testing.T) {
	assets := render(t, cluster)
	editPod := func(s *site, edit func(*corev1.Pod)) {
		pods, err := s.API.Client().SystemPods(t.Context(), "m0")
		check(t, err)
		pod := kube.PodOf(pods, "kube-scheduler")
		edit(pod)
		s.API.Set(pod)
	}
	for text, change := range map[string]func(*site){
		"Bootstrap: finished\nAPI: does not answer\n  the API at https://api.example.com:6443: ": func(s *site) {
			s.Unanswered[""] = syscall.ECONNREFUSED
		},
		"API: answers only on a control-plane node's own address": func(s *site) {
			s.Unanswered["https://api.example.com:6443"] = syscall.ECONNREFUSED
		},
		"0 of 1 nodes healthy\n  kube-apiserver on m0: refused\n    | unknown flag\nCertificates": func(s *site) {
			s.Unanswered[""] = syscall.ECONNREFUSED
			s.Hosts[m0].Programs["kube-apiserver"] = survey.Program{Problem: "refused", Log: []string{"unknown flag"}}
			s.Hosts[m0].Programs["kube-scheduler"] = survey.Program{Problem: "only noise"}
		},
		"etcd: 0 of 1 members healthy\n  etcd on e0: NOSPACE\n": func(s *site) {
			s.Hosts[e0].Programs["etcd"] = survey.Program{Problem: "NOSPACE"}
		},
		"etcd on e0: the machine does not answer":   func(s *site) { delete(s.Hosts, e0) },
		"kube-apiserver on m0: it is not installed": func(s *site) { s.Hosts[m0] = surveytest.Bare() },
		"  e0 has no vote yet\n  it still has a member old at 192.0.2.6": func(s *site) {
			s.SetMembers(survey.Member{Name: "old", Address: netip.MustParseAddr("192.0.2.6"), Started: true})
		},
		"kube-scheduler on m0: it has no pod of its DaemonSet": func(s *site) {
			editPod(s, func(pod *corev1.Pod) { pod.OwnerReferences = nil })
		},
		"is not Ready: pending": func(s *site) {
			editPod(s, func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} })
		},
		"the pods of m0: ": func(s *site) {
			s.API.Fail(1, kubetest.Timeout, func(r kubetest.Request) bool { return r.Resource == "pods" })
		},
		"Objects: incomplete\n  the bootstrap could not apply every add-on": func(s *site) {
			s.SetRecord(assets, map[string]string{record.BootstrappedKey: "true", record.AddonsPendingKey: "x"})
		},
	} {
		s := healthy(t, assets)
		change(s)
		found := take(t, s, assets)
		wantIn(t, string(found.Text()), text)
		wantEqual(t, false, found.OK)
	}
}

func TestMachinesThatAreBehindShareTheirLines(t *testing.T) {
	s := healthy(t, render(t, cluster))
	found := take(t, s, render(t, cluster+"    kubelet: {maxPods: 50}\n"))
	wantIn(t, string(found.Text()), "\nw0, w1:\n  /etc/kubernetes/kubelet.yaml is behind the config\n")
	w := found.Machines[2]
	wantEqual(t, true, w.ActualRevision != "" && w.ActualRevision != w.WantedRevision)

	found = take(t, s, render(t, cluster, ", {name: w1, address: 192.0.2.21}", ""))
	wantIn(t, states(found), "w1: left the config")
	wantIn(t, string(found.Text()), "Objects: behind\n  the cluster is at the revision ", "--allow remove-machines")
}

func TestAFirstBootSaysWhatItWaitsFor(t *testing.T) {
	const bootstrap = "render-bootstrap.service"
	assets := render(t, cluster)
	for text, change := range map[string]func(*site){
		"Bootstrap: unknown\n  m0, which bootstraps the cluster, does not answer": func(s *site) {
			delete(s.Hosts, m0)
		},
		"not begun\n  m0 has no config yet": func(s *site) { s.Hosts[m0] = surveytest.Bare() },
		"render-bootstrap.service on m0 is activating (start)\n    | waiting for etcd\n": func(s *site) {
			s.Hosts[m0].Units[bootstrap] = unit("activating start", "waiting for etcd")
		},
		"not finished\n  render-bootstrap.service on m0 waits for the units that it needs": func(s *site) {
			s.Hosts[m0].Units[bootstrap] = survey.Unit{Active: "inactive", Sub: "dead", HasJob: true}
		},
	} {
		s := healthy(t, assets)
		s.Unanswered[""] = syscall.ECONNREFUSED
		s.Hosts[m0].Delete(paths.LastRecord)
		s.Hosts[w0].Units["kubelet-download.service"] = unit("activating start", "Could not resolve host")
		change(s)
		wantIn(t, string(take(t, s, assets).Text()), text, "Objects: unknown",
			"kubelet-download.service is activating (start)\n    | Could not resolve host\n")
	}
}

func TestWithoutAPodNetworkNoNodeHasToBeReady(t *testing.T) {
	assets := *render(t, cluster)
	assets.Record.PodNetwork = false
	s := healthy(t, &assets)
	s.EditNode("w0", notReady("reason:NetworkPluginNotReady"))
	found := take(t, s, &assets)
	wantIn(t, string(found.Text()), "note: its Node is not Ready until you install a pod network")
	wantEqual(t, true, found.OK)
}

func TestCertificatesNearTheirEnd(t *testing.T) {
	const (
		day  = 24 * time.Hour
		file = "/var/lib/kubelet/pki/kubelet-server-current.pem"
	)
	assets := render(t, cluster)
	for _, c := range []struct {
		lifetime, left time.Duration
		want           string
	}{
		{100 * day, 6 * day, "when kubelet-server-current.pem on w0 ends"},
		{100 * day, 4 * day, "at their end\n  " + file + " on w0 expires at 20"},
		{100 * day, -day, "at their end\n  " + file + " on w0 expired at 20"},
		{3650 * day, 91 * day, "good until"},
		{3650 * day, 89 * day, "at their end"},
	} {
		issued := time.Now().Add(c.left - c.lifetime)
		issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: c.lifetime, Now: issued}
		ca, err := issuer.NewCA(pki.KubeletCA)
		check(t, err)
		pair, err := issuer.Issue(pki.Leaf{User: "w0", Client: true}, ca)
		check(t, err)
		s := healthy(t, assets)
		s.Hosts[w0].Put(file, string(pki.EncodeCerts(pair.Cert)))
		found := take(t, s, assets)
		wantIn(t, string(found.Text()), c.want)
		wantEqual(t, !strings.Contains(c.want, "at their end"), found.OK)
	}
}

func TestJSONKeepsItsKeysAndHasNoNull(t *testing.T) {
	assets := render(t, cluster)
	s := healthy(t, assets)
	s.Hosts[w0].Put(paths.KubeletConfig, "mine")
	s.Hosts[w0].Put(paths.RebootMark, "/etc/a\n")
	s.Hosts[w0].Units["kubelet.service"] = unit("failed failed", "bad flag")
	delete(s.Hosts, w1)
	found := take(t, s, assets)
	text, err := json.Marshal(found)
	check(t, err)
	var top map[string]json.RawMessage
	check(t, json.Unmarshal(text, &top))
	wantEqual(t, strings.Fields("api bootstrap certificates cluster controlPlane etcd machines objects ok pools"),
		slices.Sorted(maps.Keys(top)))
	wantEqual(t, false, strings.Contains(string(text), "null"))
	w := found.Machines[2]
	wantIn(t, string(text), `"ok":false`, `"bootstrap":{"state":"finished","problems":[]}`, fmt.Sprintf(
		`{"name":"w0","role":"worker","pool":"workers","address":"192.0.2.20","answers":true,`+
			`"wantedRevision":%q,"actualRevision":%q,`+
			`"driftedFiles":[{"path":"/etc/kubernetes/kubelet.yaml","state":"edited"}],`+
			`"failedUnits":["kubelet.service"],"rebootPending":true,"state":"edited, reboot pending, failed unit",`,
		w.WantedRevision, w.ActualRevision),
		`{"message":"kubelet.service is failed","log":["bad flag"]}],"notes":[]}`, `"answers":false`)
}

func TestAConfigMayLeaveTheBootstrapToItsUser(t *testing.T) {
	const masked = "controlPlane:\n  units: [{name: render-bootstrap.service, mask: true}]"
	assets := render(t, cluster, "controlPlane:", masked)
	s := healthy(t, assets)
	s.SetRecord(assets, nil)
	wantIn(t, string(take(t, s, assets).Text()), "Bootstrap: not finished\n  the config enables no unit")
}
