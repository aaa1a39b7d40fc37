package deploy_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

const (
	leaseEvery = 10 * time.Second
	nodeGrace  = 40 * time.Second
)

// fleet is a cluster in memory, on the time of testing/synctest. It moves on each second, and fails the test
// whenever a deploy breaks a promise, whatever that test is about.
type fleet struct {
	*site
	t      *testing.T
	dir    string
	server *kubetest.Server

	// mutex guards the rest. A test needs it only while a deploy is running.
	mutex   sync.Mutex
	hosts   []*host
	members []survey.Member
	web     workload
	// build is the renderer that the operator runs.
	build        string
	bootstrapped bool
	// endpointDown cuts the operator off from the endpoint, and apiHidden from every API server.
	endpointDown, apiHidden bool
	// membersHidden has every member fail to list the others.
	membersHidden bool
	// controllersFrom is when a controller-manager takes the lead.
	controllersFrom time.Time
	locks           map[*host]*operator
	// mustServe is true while the API and the workload may not be interrupted. A test that breaks them clears it.
	mustServe bool
	// events are the changes that deploys have made, such as "install w1".
	events []string
	// onEvent, if set, is called after each with the mutex held.
	onEvent func(event string)
	// ticked is how far the fleet has moved on.
	ticked   time.Time
	breaches map[string]bool
}

func newFleet(t *testing.T, names string) *fleet {
	f := &fleet{
		site:     newSite(names),
		t:        t,
		dir:      t.TempDir(),
		server:   kubetest.New(t),
		build:    "first",
		locks:    map[*host]*operator{},
		breaches: map[string]bool{},
	}
	f.server.SetVersion("v" + f.kubernetes)
	for _, m := range f.specs {
		f.hosts = append(f.hosts, newHost(m))
	}
	return f
}

// wait lets time pass. The fleet moves on only here and during a deploy, so a test may change it in between.
func (f *fleet) wait(duration time.Duration) {
	f.during(func() { time.Sleep(duration) })
}

func (f *fleet) during(work func()) {
	ended := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-ended:
				return
			case <-time.After(time.Until(f.ticked.Add(time.Second))):
				f.mutex.Lock()
				f.tick()
				f.mutex.Unlock()
			}
		}
	})
	defer ticking.Wait()
	defer close(ended)
	work()
}

func (f *fleet) breach(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !f.breaches[text] {
		f.breaches[text] = true
		f.t.Errorf("%s, after: %s", text, strings.Join(f.events, ", "))
	}
}

func (f *fleet) note(words ...string) {
	event := strings.TrimSpace(strings.Join(words, " "))
	if words[0] == "evict" && !f.hasControllers() {
		f.breach("%s, while no controller-manager would take it out of its Service", event)
	}
	f.events = append(f.events, event)
	if f.onEvent != nil {
		f.onEvent(event)
	}
}

func (f *fleet) host(name string) *host {
	return f.hosts[slices.IndexFunc(f.hosts, func(h *host) bool { return h.name == name })]
}

func (f *fleet) hostAt(address string) *host {
	for _, h := range f.hosts {
		if h.address.String() == address {
			return h
		}
	}
	return nil
}

// provide gives a machine of the site a bare host, in place of any that it had.
func (f *fleet) provide(m *spec) *host {
	f.hosts = slices.DeleteFunc(f.hosts, func(h *host) bool { return h.name == m.name })
	f.hosts = append(f.hosts, newHost(m))
	return f.host(m.name)
}

func (f *fleet) tick() {
	f.ticked = time.Now()
	for _, h := range f.hosts {
		f.tickPower(h)
		if h.kubeletWorks() {
			f.startPrograms(h)
		}
	}
	hasAPI := f.hasAPI()
	if f.mustServe && !f.hasQuorum() {
		f.breach("etcd has lost its quorum")
	}
	if f.mustServe && !hasAPI {
		f.breach("no API server answers")
	}
	if !hasAPI {
		return
	}
	for _, h := range f.hosts {
		f.tickBootstrap(h)
		if !strings.HasPrefix(h.name, "e") {
			f.tickNode(h)
		}
	}
	if f.hasControllers() {
		f.server.RenewLease(metav1.NamespaceSystem, staticpod.ControllerManager, time.Now())
	}
	f.tickWorkload()
}

func (f *fleet) hasControllers() bool { return !time.Now().Before(f.controllersFrom) }

func (f *fleet) tickPower(h *host) {
	if !h.downAt.IsZero() && time.Now().After(h.downAt) {
		h.downAt = time.Time{}
		h.off = true
		h.upAt = time.Now().Add(bootTime)
	}
	if !h.upAt.IsZero() && time.Now().After(h.upAt) {
		h.upAt = time.Time{}
		h.powerOn()
	}
	if h.off {
		delete(f.locks, h)
	}
}

func (f *fleet) startPrograms(h *host) {
	for name, due := range h.due {
		if time.Now().Before(due) {
			continue
		}
		delete(h.due, name)
		h.programs[name] = &program{started: time.Now(), manifest: h.manifest(name)}
		if name == staticpod.Etcd {
			f.startMember(h)
		}
	}
}

func (f *fleet) startMember(h *host) {
	if f.members == nil {
		for _, node := range f.record().Etcd {
			f.members = append(f.members, survey.Member{Name: node.Name, Address: node.Addresses[0]})
		}
	}
	switch member := f.memberAt(h.address); {
	case member == nil:
		f.breach("etcd has started on %s, which is no member", h.name)
	case member.Started && !h.has(paths.EtcdMember):
		f.breach("etcd has started on %s, without the data of that member", h.name)
	default:
		member.Name = h.name
		member.Started = true
		h.files[paths.EtcdMember] = nil
	}
}

func (f *fleet) memberAt(address netip.Addr) *survey.Member {
	if i := slices.IndexFunc(f.members, func(m survey.Member) bool { return m.Address == address }); i >= 0 {
		return &f.members[i]
	}
	return nil
}

func (f *fleet) hasQuorum() bool {
	var votes, up int
	for _, member := range f.members {
		if member.Learner {
			continue
		}
		votes++
		if h := f.hostAt(member.Address.String()); h != nil && h.runs(staticpod.Etcd) {
			up++
		}
	}
	return 2*up > votes
}

func (f *fleet) isHealthy(h *host, program string) bool {
	switch program {
	case staticpod.Etcd:
		return h.runs(program) && f.memberAt(h.address) != nil && f.hasQuorum()
	case staticpod.APIServer:
		return h.runs(program) && f.hasQuorum()
	}
	return h.runs(program)
}

func (f *fleet) hasAPI() bool {
	return slices.ContainsFunc(f.hosts, func(h *host) bool { return f.isHealthy(h, staticpod.APIServer) })
}

// works is the truth about a host, which a deploy can only infer.
func (f *fleet) works(h *host) bool {
	isHeard := strings.HasPrefix(h.name, "e") || h.heard.After(h.units[kubeletUnit].started)
	for name := range h.programs {
		if !f.isHealthy(h, name) && !h.sick[name] {
			return false
		}
	}
	return h.kubeletWorks() && isHeard && len(h.due)+len(h.owed) == 0 && h.downAt.IsZero()
}

func (f *fleet) tickBootstrap(h *host) {
	if f.bootstrapped && h.runs(staticpod.APIServer) {
		h.files[paths.LastRecord] = nil
	}
	if h.units[bootstrapUnit] == nil || h.has(paths.Bootstrapped) || !h.runs(staticpod.APIServer) {
		return
	}
	h.files[paths.Bootstrapped] = nil
	if f.bootstrapped {
		return
	}
	f.bootstrapped = true
	ctx := f.t.Context()
	quiet := func(string, ...any) {}
	applier := apply.Applier{API: f.server.Client(), Assets: f.render(f.t, f.dir), Clock: clock.System{}, Log: quiet}
	err := cmp.Or(applier.Begin(ctx), applier.ApplyDirs(ctx, asset.Manifests), applier.Finish(ctx, false))
	if err != nil {
		f.t.Error(err)
	}
}

// tickNode plays the kubelet and the node controller.
func (f *fleet) tickNode(h *host) {
	if h.kubeletWorks() {
		kubelet := h.units[kubeletUnit]
		isFirst := !h.heard.After(kubelet.started)
		if isFirst && time.Since(kubelet.started) > kubeletDelay || !isFirst && time.Since(h.heard) >= leaseEvery {
			f.renewLease(h, isFirst)
		}
	}
	if h.heard.IsZero() {
		return
	}
	ready := corev1.ConditionTrue
	if time.Since(h.heard) > nodeGrace {
		ready = corev1.ConditionUnknown
	}
	kubelet := h.units[kubeletUnit]
	news := string(ready) + kubelet.version
	if news == h.posted || ready == corev1.ConditionTrue && !h.heard.After(kubelet.started) || !f.hasNode(h.name) {
		return
	}
	h.posted = news
	f.editNode(h.name, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		node.Status.NodeInfo.KubeletVersion = "v" + kubelet.version
	})
}

func (f *fleet) renewLease(h *host, registers bool) {
	h.heard = time.Now()
	f.server.RenewLease(corev1.NamespaceNodeLease, h.name, h.heard)
	if !registers {
		return
	}
	for _, other := range f.hosts {
		server := other.programs[staticpod.APIServer]
		if server != nil && minorOf(server.manifest) < record.Minor(h.units[kubeletUnit].version) {
			f.breach("the kubelet of %s is ahead of the API server of %s", h.name, other.name)
		}
	}
	if f.hasNode(h.name) {
		return
	}
	registration := machine.RegistrationOf(h.read)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name}}
	node.Spec.Taints = registration.Taints
	for _, label := range registration.Labels {
		key, value, _ := strings.Cut(label, "=")
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	if strings.HasPrefix(h.name, "cp") {
		taint := corev1.Taint{Key: record.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: h.address.String()}}
	f.server.Set(node)
	h.posted = ""
}

func minorOf(apiServerManifest string) int {
	_, image, _ := strings.Cut(apiServerManifest, `image: "`+staticpod.APIServer+":")
	tag, _, _ := strings.Cut(image, `"`)
	return record.Minor(tag)
}

func (f *fleet) hasNode(name string) bool { return f.server.Has(kube.Nodes + "/" + name) }

func (f *fleet) node(name string) corev1.Node {
	return kubetest.Read[corev1.Node](f.server, kube.Nodes+"/"+name)
}

func (f *fleet) editNode(name string, edit func(*corev1.Node)) {
	node := f.node(name)
	edit(&node)
	f.server.Set(&node)
}

// report adds to a host's own what depends on the others.
func (f *fleet) report(h *host, query survey.Query) *survey.Report {
	r := h.report(query)
	var names []string
	if h.manifest(staticpod.Etcd) != "" {
		names = append(names, staticpod.Etcd)
	}
	if query.API != "" {
		names = append(names, staticpod.Plane...)
	}
	for _, name := range names {
		var state survey.Program
		if p := h.programs[name]; p != nil {
			state.Started = p.started.Sub(h.booted)
		}
		if !f.isHealthy(h, name) {
			state.Problem = "connection refused"
			state.Log = []string{name + " has exited"}
		}
		if name == staticpod.Etcd && h.slowEtcd {
			state.Problem = "curl: (28) Operation timed out after 10001 milliseconds with 0 bytes received"
		}
		r.Programs[name] = state
	}
	if h.runs(staticpod.Etcd) && !f.membersHidden {
		r.Members = slices.Clone(f.members)
	}
	return r
}

// memberNames has a ? after one that has no vote.
func (f *fleet) memberNames() string {
	names := map[string]bool{}
	for _, member := range f.members {
		if member.Learner {
			member.Name += "?"
		}
		names[member.Name] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), " ")
}
