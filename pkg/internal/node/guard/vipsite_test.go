package guard

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/vip/viptest"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

var (
	firstVIP  = netip.MustParseAddr("192.0.2.9")
	secondVIP = netip.MustParseAddr("192.0.2.8")
)

// vipSite is control-plane nodes whose guards share one store, in synctest's time.
// It fails the test if two of them ever have the same address.
type vipSite struct {
	t     *testing.T
	store *kubetest.Server
	nodes []*vipNode
}

// trouble is what is wrong with a node's API server. The zero value is nothing.
type trouble struct {
	refuses, unready bool
	// noQuorum has each request hang.
	noQuorum bool
	// slowness is the longest that a request takes on each of its ways.
	slowness time.Duration
	// losesAnswers has a write take effect, and then time out.
	losesAnswers bool
}

type vipNode struct {
	*controlplanetest.Fake
	site     *vipSite
	identity record.Identity
	network  *viptest.Network
	// end ends the guard, if it is running.
	end func(gracefully bool)

	mutex   sync.Mutex
	random  *rand.Rand
	trouble trouble
	// stoppedUntil is the end of a SIGSTOP, and stopInAdd the length of one that comes just before the next Add.
	stoppedUntil time.Time
	stopInAdd    time.Duration
}

func newVIPSite(t *testing.T, seed uint64, size int) *vipSite {
	s := &vipSite{t: t, store: kubetest.New(t)}
	for i := range size {
		n := &vipNode{Fake: controlplanetest.New(t), site: s, random: rand.New(rand.NewPCG(seed, uint64(i)))}
		n.identity = controlplanetest.Identity()
		n.identity.Name = fmt.Sprint("cp-", i)
		n.identity.Addresses = []netip.Addr{netip.AddrFrom4([4]byte{192, 0, 2, byte(10 + i)})}
		n.network = viptest.New(clock.System{}, n.identity.Addresses...)
		n.network.Lateness = time.Second
		n.network.BeforeAdd = n.beforeAdd
		n.Machine.Network = n.network
		n.Machine.Clock = n
		n.end = func(bool) {}
		s.nodes = append(s.nodes, n)
	}
	s.apply(record.UsualVIPLease, firstVIP)
	for _, n := range s.nodes {
		n.start()
	}
	t.Cleanup(func() {
		for _, n := range s.nodes {
			n.end(false)
			if t.Failed() {
				t.Logf("the log of %s:\n%s", n.identity.Name, n.Logged())
			}
		}
	})
	return s
}

// apply gives each node the record, as its renewer would.
func (s *vipSite) apply(lease time.Duration, addresses ...netip.Addr) {
	for _, n := range s.nodes {
		n.saveRecord(lease, s.nodes, addresses...)
	}
}

func (n *vipNode) saveRecord(lease time.Duration, members []*vipNode, addresses ...netip.Addr) {
	rec := record.Record{
		Endpoint:     record.Endpoint{Host: "api.test", Port: record.APIServerPort},
		Hosting:      record.SelfHosted,
		KeyAlgorithm: record.ECDSAP256,
		CertLifetime: record.Duration(time.Hour),
		VIPs:         addresses,
		VIPLease:     record.Duration(lease),

		ClusterDomain: "cluster.local",
	}
	for _, member := range members {
		rec.ControlPlaneNodes = append(rec.ControlPlaneNodes, member.identity.Node)
	}
	text, err := yaml.Marshal(rec)
	if err != nil {
		n.site.t.Fatal(err)
	}
	n.Host.Put(paths.LastRecord, string(text))
}

func (s *vipSite) holderOf(address netip.Addr) *vipNode {
	s.t.Helper()
	var holder *vipNode
	for _, n := range s.nodes {
		if !n.network.Has(address) {
			continue
		}
		if holder != nil {
			s.t.Fatalf("%s and %s both have %s", holder.identity.Name, n.identity.Name, address)
		}
		holder = n
	}
	return holder
}

// glance is so odd a time that no look falls on an instant at which a guard acts.
const glance = 50*time.Millisecond + 7

// runUntil lets time pass until done, or for limit, and reports which.
func (s *vipSite) runUntil(limit time.Duration, done func(holder *vipNode) bool) bool {
	s.t.Helper()
	for end := time.Now().Add(limit); time.Now().Before(end); {
		time.Sleep(glance)
		s.holderOf(secondVIP)
		if done(s.holderOf(firstVIP)) {
			return true
		}
	}
	return false
}

func (s *vipSite) run(duration time.Duration) {
	s.t.Helper()
	s.runUntil(duration, func(*vipNode) bool { return false })
}

// awaitHolder returns the first holder other than former, which may be nil.
func (s *vipSite) awaitHolder(limit time.Duration, former *vipNode) *vipNode {
	s.t.Helper()
	if !s.runUntil(limit, func(holder *vipNode) bool { return holder != nil && holder != former }) {
		s.t.Fatalf("there is no new holder after %s", limit)
	}
	return s.holderOf(firstVIP)
}

// wantKept fails unless a node, or with nil none, has the address for all of a time.
func (s *vipSite) wantKept(duration time.Duration, want *vipNode) {
	s.t.Helper()
	if s.runUntil(duration, func(holder *vipNode) bool { return holder != want }) {
		s.t.Fatal("the address has come or gone")
	}
}

func (n *vipNode) guard() guard { return newGuard(n.Machine, n.identity, n.Logger()) }

// start starts a guard that remembers nothing.
func (n *vipNode) start() {
	api, err := kube.FromTransport(n).Connect("https://node.invalid")
	if err != nil {
		n.site.t.Fatal(err)
	}
	plane := n.Plane(n.identity)
	plane.API = api
	g := n.guard()
	keeper := newVIPKeeper(g)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, j := range keeper.jobs(plane) {
		running.Go(func() { g.repeat(ctx, j) })
	}
	n.end = func(gracefully bool) {
		n.end = func(bool) {}
		cancel()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			running.Wait()
			if gracefully {
				keeper.stop(ctx)
			}
		}()
		for {
			select {
			case <-ended:
				return
			case <-time.After(glance):
				if !n.site.t.Failed() {
					n.site.holderOf(firstVIP)
				}
			}
		}
	}
}

func (n *vipNode) powerCut() {
	n.end(false)
	_ = n.network.Remove(firstVIP)
	_ = n.network.Remove(secondVIP)
}

func (n *vipNode) suffer(t trouble) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.trouble = t
}

func (n *vipNode) stopFor(duration time.Duration) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.stoppedUntil = time.Now().Add(duration)
}

func (n *vipNode) stopInAddFor(duration time.Duration) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.stopInAdd = duration
}

func (n *vipNode) beforeAdd() {
	n.mutex.Lock()
	duration := n.stopInAdd
	n.stopInAdd = 0
	n.mutex.Unlock()
	time.Sleep(duration)
}

func (n *vipNode) awaitContinue() {
	n.mutex.Lock()
	until := n.stoppedUntil
	n.mutex.Unlock()
	time.Sleep(time.Until(until))
}

func (n *vipNode) Now() time.Time { return time.Now() }

func (n *vipNode) Sleep(ctx context.Context, duration time.Duration) error {
	defer n.awaitContinue()
	return clock.System{}.Sleep(ctx, duration)
}

// RoundTrip is the node's own API server.
func (n *vipNode) RoundTrip(request *http.Request) (*http.Response, error) {
	defer n.awaitContinue() // so that a guard can be stopped with an answer on its way
	n.mutex.Lock()
	t := n.trouble
	there := time.Duration(n.random.Float64() * float64(t.slowness))
	back := time.Duration(n.random.Float64() * float64(t.slowness))
	n.mutex.Unlock()
	const never = time.Hour
	switch {
	case t.refuses:
		return nil, syscall.ECONNREFUSED
	case t.noQuorum:
		there = never
	case t.losesAnswers && request.Method == http.MethodPut:
		back = never
	case t.unready && request.URL.Path == "/readyz":
		body := io.NopCloser(strings.NewReader("[-]shutdown failed: reason withheld\n"))
		return &http.Response{StatusCode: http.StatusInternalServerError, Body: body, Request: request}, nil
	}
	if err := (clock.System{}).Sleep(request.Context(), there); err != nil {
		return nil, err
	}
	response, err := n.site.store.RoundTrip(request)
	if late := (clock.System{}).Sleep(request.Context(), back); late != nil {
		return nil, late
	}
	return response, err
}

func (n *vipNode) CloseIdleConnections() {}
