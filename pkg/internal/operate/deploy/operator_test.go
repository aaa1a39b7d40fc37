package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

var errKilled = errors.New("killed")

// What reading and changing take off an operator's life, so that most kills come next to a change.
const (
	readCost   = 1
	changeCost = 20
)

// operator is all that one deploy reaches the fleet through: its ssh, its agents, its lock and its API connections.
// Once it is killed, nothing that it asks for happens.
type operator struct {
	*fleet
	// atOnce is how many machines it may have in an unknown state.
	atOnce int
	// life, if positive, runs down with each call, and the operator is killed when that has run out.
	life   int
	killed bool
	kill   context.CancelCauseFunc
}

// survives is called with the mutex held, at each point where a kill would leave another state behind.
func (o *operator) survives(cost int) bool {
	if o.life > 0 && o.life <= cost {
		o.killed = true
		o.kill(errKilled)
	}
	o.life -= cost
	return !o.killed
}

// login runs do on a host, with the mutex held.
func (o *operator) login(ctx context.Context, target remote.Target, do func(*host) error) error {
	if err := (clock.System{}).Sleep(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if !o.survives(readCost) {
		return errKilled
	}
	h := o.hostAt(target.Host)
	if h == nil || h.off || h.lockedOut {
		return &remote.Unreachable{Target: target, Said: "No route to host"}
	}
	return do(h)
}

func (o *operator) Probe(ctx context.Context, target remote.Target, query survey.Query) (*survey.Report, error) {
	var report *survey.Report
	err := o.login(ctx, target, func(h *host) error {
		report = o.report(h, query)
		return nil
	})
	return report, err
}

func (o *operator) Take(ctx context.Context, target remote.Target) error {
	return o.login(ctx, target, func(h *host) error {
		if holder := o.locks[h]; holder != nil && holder != o {
			return errors.New("another deploy is at work")
		}
		o.locks[h] = o
		return nil
	})
}

func (o *operator) Held() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.Contains(slices.Collect(maps.Values(o.locks)), o)
}

func (o *operator) Release() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.locks, func(_ *host, holder *operator) bool { return holder == o })
}

func (o *operator) Check(arch string) error {
	if arch != "amd64" {
		return diag.Errorf("give --node-binary for %s", arch)
	}
	return nil
}

func (o *operator) Build(string) string { return o.build }

func (o *operator) Call(
	ctx context.Context, m *survey.Machine, request agentapi.Request, _ progress.Log,
) (agentapi.Restarts, error) {
	var restarts agentapi.Restarts
	err := o.login(ctx, m.Target, func(h *host) error {
		if request.Task == agentapi.Preview {
			restarts = o.preview(h, request)
			return nil
		}
		if !o.survives(changeCost) {
			return errKilled
		}
		err := o.do(h, request)
		if !o.survives(changeCost) {
			return errKilled
		}
		return err
	})
	return restarts, err
}

func (o *operator) configOf(request agentapi.Request) *machine.Machine {
	config, err := machine.DecodeRendered(request.Config)
	if err != nil {
		panic(err)
	}
	return config
}

func (o *operator) preview(h *host, request agentapi.Request) agentapi.Restarts {
	config := o.configOf(request)
	changed := h.changesFor(config, request.Only)
	restarts := agentapi.Restarts{Pods: podsToRestart(config, changed)}
	if request.Only == "" {
		restarts.Units = append(change.UnitsToRestart(config, changed), h.owed...)
		restarts.Reboot = slices.Contains(changed, networkFile)
	}
	return restarts
}

func (o *operator) do(h *host, request agentapi.Request) error {
	switch request.Task {
	case agentapi.Install:
		o.install(h, request)
	case agentapi.Reboot:
		o.leaveMark(h, request.Mark)
		o.expectDrained(h)
		h.downAt = time.Now().Add(shutdownTime)
		o.note("reboot", h.name)
	case agentapi.Confirm:
		if !o.works(h) {
			o.breach("%s was taken for healthy", h.name)
		}
		delete(h.files, paths.DeployMark)
		o.note("confirm", h.name)
	case agentapi.Keys:
		h.convergeKeys(o.configOf(request).Users[0].SSHKeys)
		o.note("keys", h.name)
	case agentapi.Retire:
		o.expectDrained(h)
		h.units[kubeletUnit].stopped = true
		clear(h.programs)
		delete(h.files, paths.DeployMark)
		o.note("retire", h.name)
	default:
		return o.askEtcd(h, request)
	}
	return nil
}

func (o *operator) install(h *host, request agentapi.Request) {
	config := o.configOf(request)
	o.leaveMark(h, request.Mark)
	if !o.survives(changeCost) {
		return
	}
	changesRuntime := slices.Contains(h.changesFor(config, request.Only), paths.ContainerdConfig)
	h.write(config, request.Only)
	defer o.note("install", h.name, request.Only)
	if request.Only != "" || !o.survives(changeCost) {
		return
	}
	if kubelet := h.units[kubeletUnit]; changesRuntime || h.kubeletWorks() && kubelet.input != h.kubeletInput() {
		o.expectDrained(h)
	}
	h.build = o.build
	h.activate()
	for _, name := range request.Units {
		h.start(name)
	}
	if request.Bootstrap != "" {
		h.start(request.Bootstrap)
	}
}

func (o *operator) expectDrained(h *host) {
	if o.mustServe && o.web.on(h) {
		o.breach("%s was disturbed with its pods on it", h.name)
	}
}

func (o *operator) leaveMark(h *host, mark agentapi.Mark) {
	var unverified []string
	for _, other := range o.hosts {
		if other.has(paths.DeployMark) {
			unverified = append(unverified, other.name)
		}
	}
	isAtWork := h.config != nil && !h.has(paths.DeployMark)
	if o.mustServe && isAtWork && len(unverified) >= o.atOnce {
		o.breach("%s was begun before %s was found healthy", h.name, unverified)
	}
	report := h.report(survey.Query{})
	mark.Boot = report.Boot
	mark.Uptime = report.Uptime
	h.files[paths.DeployMark], _ = json.Marshal(mark)
}

func (o *operator) askEtcd(h *host, request agentapi.Request) error {
	if !o.isHealthy(h, staticpod.Etcd) {
		return errors.New("etcd does not answer here")
	}
	if request.Task == agentapi.Snapshot {
		o.note("snapshot", h.name)
		return nil
	}
	subject := o.hostAt(request.Member.String())
	switch member := o.memberAt(request.Member); {
	case request.Task == agentapi.RemoveMember:
		o.members = slices.DeleteFunc(o.members, func(m survey.Member) bool { return m.Address == request.Member })
		o.note("expel", subject.name)
	case member == nil:
		o.members = append(o.members, survey.Member{Address: request.Member, Learner: true})
		o.note("announce", subject.name)
	case request.Task == agentapi.PromoteMember:
		return o.promote(subject)
	}
	return nil
}

// promote waits for a learner to catch up, as the real agent does.
func (o *operator) promote(h *host) error {
	for range 100 {
		if !o.survives(readCost) {
			return errKilled
		}
		if h.runs(staticpod.Etcd) {
			o.memberAt(h.address).Learner = false
			o.note("promote", h.name)
			return nil
		}
		o.mutex.Unlock()
		time.Sleep(time.Second)
		o.mutex.Lock()
	}
	return errors.New("the learner has not caught up")
}

func (o *operator) dial(_ context.Context, server string) (*kube.Client, error) {
	return kube.FromTransport(o).Connect(server)
}

func (o *operator) CloseIdleConnections() {}

func (o *operator) reaches(name string) bool {
	if o.apiHidden {
		return false
	}
	if name == endpoint {
		return !o.endpointDown && o.hasAPI()
	}
	h := o.hostAt(name)
	return h != nil && o.isHealthy(h, staticpod.APIServer)
}

func (o *operator) RoundTrip(r *http.Request) (*http.Response, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	isAboutNode := path.Dir(r.URL.Path) == kube.Nodes
	evicts := path.Base(r.URL.Path) == "eviction"
	cost := readCost
	if r.Method != http.MethodGet && isAboutNode {
		cost = changeCost
	}
	if !o.survives(cost) {
		return nil, errKilled
	}
	if !o.reaches(r.URL.Hostname()) {
		return nil, syscall.ECONNREFUSED
	}
	name := path.Base(strings.TrimSuffix(r.URL.Path, "/eviction"))
	patchesNode := isAboutNode && r.Method == http.MethodPatch
	wasCordoned := patchesNode && o.hasNode(name) && o.node(name).Spec.Unschedulable
	answer, err := o.server.RoundTrip(r)
	switch {
	case err != nil || answer.StatusCode >= http.StatusMultipleChoices:
	case evicts:
		o.web.forget(name)
		o.note("evict", name)
	case isAboutNode && r.Method == http.MethodDelete:
		o.note("delete", name)
	case patchesNode:
		o.noteCordon(name, wasCordoned)
	}
	if !o.survives(cost) {
		return nil, errKilled
	}
	return answer, err
}

func (o *operator) noteCordon(name string, was bool) {
	switch is := o.node(name).Spec.Unschedulable; {
	case is && !was:
		o.note("cordon", name)
	case was && !is:
		if !o.works(o.host(name)) {
			o.breach("%s was uncordoned before it worked", name)
		}
		o.note("uncordon", name)
	}
}
