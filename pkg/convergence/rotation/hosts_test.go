package rotation

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

// host is a machine whose programs work with its files as soon as it has them.
type host struct {
	*surveytest.Host
	name, address string
	role          change.Role
}

// key returns a file in a program's directory.
func (h *host) key(holder pki.Holder, name string) []byte {
	return h.Files.Read(path.Join(paths.Keys, string(holder), name))
}

func (w *world) boot() {
	w.site = surveytest.New(w.t, w.output)
	w.hosts = map[string]*host{}
	for _, node := range w.output.Record.Nodes() {
		h := &host{name: node.Name, address: node.Addresses[0].String()}
		h.Host = w.site.Hosts[h.address]
		h.role = change.TraitsOf(h.Files.Read).Role
		w.hosts[h.name] = h
	}
	for _, h := range w.withRole(change.ControlPlane, change.Worker) {
		w.site.EditNode(h.name, func(node *corev1.Node) { node.Status.NodeInfo.KubeletVersion = w.output.Record.Kubernetes })
		w.certify(h, paths.KubeletServerCert)
		if h.role == change.Worker {
			w.certify(h, paths.KubeletClientCert)
		}
	}
	w.startCluster()
}

// withRole returns them in order of name.
func (w *world) withRole(roles ...change.Role) []*host {
	var hosts []*host
	for _, name := range []string{"e0", "e1", "m0", "m1", "w0", "w1"} {
		if h := w.hosts[name]; h != nil && slices.Contains(roles, h.role) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// anyServer returns a control-plane node. Any of them may lead, or get a request.
func (w *world) anyServer() *host {
	servers := w.withRole(change.ControlPlane)
	return servers[w.random.IntN(len(servers))]
}

// certify has a controller-manager sign one of a kubelet's certificates.
func (w *world) certify(h *host, name string) {
	leaf := pki.Leaf{CA: pki.KubernetesCA, User: "system:node:" + h.name, Client: true}
	if name == paths.KubeletServerCert {
		leaf = pki.Leaf{CA: pki.KubeletCA, User: leaf.User, Serves: []string{h.name}}
	}
	leader := w.anyServer()
	signers := pki.CertsIn(leader.key(pki.ControllerManager, leaf.CA.Cert()))
	if len(signers) != 1 {
		w.t.Fatalf("the controller-manager of %s has %d CAs to sign with, and does not start", leader.name, len(signers))
	}
	key, err := pki.ParseKey(leader.key(pki.ControllerManager, leaf.CA.Key()))
	w.check(err)
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: 1000 * time.Hour, Now: time.Now()}
	pair, err := issuer.Issue(leaf, pki.Pair{Cert: signers[0], Key: key})
	w.check(err)
	h.Put(name, string(pki.EncodeCerts(pair.Cert)))
}

// setPower switches the worker w1 on or off.
func (w *world) setPower(on bool) {
	const name = "w1"
	w.note("%s is on: %t", name, on)
	h := w.hosts[name]
	ready := corev1.ConditionTrue
	w.site.Hosts[h.address] = h.Host
	if !on {
		ready = corev1.ConditionUnknown
		delete(w.site.Hosts, h.address)
	}
	w.site.EditNode(name, func(node *corev1.Node) { node.Status.Conditions[0].Status = ready })
}

// Probe also stands for the passing of time: the kubelet renews its lease, and the controllers have a turn.
func (w *world) Probe(ctx context.Context, target remote.Target, query survey.Query) (*survey.Report, error) {
	if w.dropsNextLogin.Swap(false) {
		return nil, &remote.Unreachable{Target: target, Said: "Connection timed out"}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, h := range w.hosts {
		if h.address == target.Host {
			w.site.API.RenewLease(corev1.NamespaceNodeLease, h.name, time.Now())
		}
	}
	return w.site.Probe(ctx, target, query)
}

func (w *world) Check(string) error  { return nil }
func (w *world) Build(string) string { return surveytest.Build }

// beforeChange returns an error if the deploy is killed first.
func (w *world) beforeChange(what string) error {
	if w.changesLeft == 0 {
		w.kill()
		return errKilled
	}
	w.changesLeft--
	w.note("  %s", what)
	return nil
}

func (w *world) Call(
	_ context.Context, m *survey.Machine, request agentapi.Request, _ progress.Log,
) (agentapi.Restarts, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	h := w.hosts[m.Name]
	if request.Task == agentapi.Preview {
		return agentapi.Restarts{Units: change.UnitsToRestart(m.Config.Model, m.FileChanges().Paths)}, nil
	}
	if err := w.beforeChange(string(request.Task) + " " + m.Name); err != nil {
		return agentapi.Restarts{}, err
	}
	switch request.Task {
	case agentapi.Install:
		w.install(h, request)
	case agentapi.RenewKubelet:
		w.leaveMark(h, request)
		for _, name := range request.Certificates {
			w.certify(h, name)
		}
	case agentapi.Confirm:
		h.Delete(paths.DeployMark)
	case agentapi.Snapshot:
		w.snapshots++
	}
	w.runControllers()
	w.checkTrust()
	return agentapi.Restarts{}, nil
}

func (w *world) install(h *host, request agentapi.Request) {
	name := path.Join(asset.Machines, h.name+".ign")
	config, err := survey.ParseConfig(asset.Set{name: {Data: request.Config}}, h.name)
	w.check(err)
	before := *h.Host
	*h.Host = *surveytest.Healthy(config)
	h.Members = before.Members
	for _, name := range []string{paths.KubeletClientCert, paths.KubeletServerCert} {
		if text := before.Files.Read(name); text != nil {
			h.Put(name, string(text))
		}
	}
	w.leaveMark(h, request)
}

func (w *world) leaveMark(h *host, request agentapi.Request) {
	request.Mark.Boot = h.Boot
	text, err := json.Marshal(request.Mark)
	w.check(err)
	h.Put(paths.DeployMark, string(text))
}

type noLock struct{}

func (noLock) Take(context.Context, remote.Target) error { return nil }
func (noLock) Held() bool                                { return true }
func (noLock) Release()                                  {}
