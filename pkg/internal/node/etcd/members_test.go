package etcd

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

func wantBadInput(t *testing.T, err error, message string) {
	t.Helper()
	wantError(t, err, message)
	if _, badInput := diag.As(err); !badInput {
		t.Errorf("%v does not count as bad input", err)
	}
}

func TestConnectNeedsAMemberAndItsKeys(t *testing.T) {
	g := newGateway(t)
	connect := func() error {
		_, err := Connect(g.Host, g.url)
		return err
	}
	g.Put(paths.Keys+"/etcd/etcd-server.key", "damaged")
	wantError(t, connect(), "reading the member's certificate")
	check(t, g.Remove(paths.Keys+"/etcd/etcd-ca.crt"))
	wantError(t, connect(), "etcd-ca.crt")
	g.Put(paths.IdentityFile, "name: w0")
	wantBadInput(t, connect(), "w0 is not one")
	check(t, g.Remove(paths.IdentityFile))
	wantBadInput(t, connect(), "this runs on a node of the cluster")
}

func TestAServerOfAnotherCAIsNotBelieved(t *testing.T) {
	client, err := Connect(newGateway(t).Host, newGateway(t).url)
	check(t, err)
	_, err = client.List(t.Context())
	wantError(t, err, "unknown authority")
}

func TestListSaysWhoAnswers(t *testing.T) {
	g := newGateway(t)
	g.add(gatewayMember{ID: "12", Name: "e2", PeerURLs: peer("192.0.2.12"), ClientURLs: g.down()})
	g.add(gatewayMember{ID: "13", PeerURLs: peer("192.0.2.13"), IsLearner: true})
	members, err := g.client.List(t.Context())
	check(t, err)
	up := []string{g.url}
	wantEqual(t, []Member{
		{ID: "13", PeerURLs: peer("192.0.2.13"), IsLearner: true},
		{ID: "10", Name: "e0", PeerURLs: peer("192.0.2.10"), ClientURLs: up, Version: "3.6.4"},
		{ID: "18446744073709551611", Name: "e1", PeerURLs: peer("192.0.2.11"), ClientURLs: up, Version: "3.6.4"},
		{ID: "12", Name: "e2", PeerURLs: peer("192.0.2.12"), ClientURLs: g.down()},
	}, members)

	g.refuse("list", "etcdserver: no leader")
	_, err = g.client.List(t.Context())
	wantError(t, err, "etcd says: etcdserver: no leader")
	g.client.endpoint = g.down()[0]
	_, err = g.client.List(t.Context())
	wantError(t, err, "etcd says: 404 Not Found")
}

func TestRemoveFindsAMemberByNameOrAddress(t *testing.T) {
	for who, want := range map[string]struct{ id, name string }{
		"e1":            {"18446744073709551611", "e1"},
		"192.0.2.11":    {"18446744073709551611", "e1"},
		"2001:db8:0::1": {"13", "2001:db8:0::1"},
	} {
		g := newGateway(t)
		g.add(gatewayMember{ID: "13", PeerURLs: peer("[2001:db8::1]"), IsLearner: true})
		check(t, g.client.Remove(t.Context(), who, g.say))
		g.wantChanges(t, `remove {"ID":"`+want.id+`"}`)
		wantEqual(t, "removed "+want.name+"; wipe its machine before it runs again\n", g.log)
	}
}

func TestRemoveRefuses(t *testing.T) {
	g := newGateway(t)
	remove := func(who string) error { return g.client.Remove(t.Context(), who, g.say) }
	wantBadInput(t, remove("e0"), "cannot remove itself")
	wantBadInput(t, remove("192.0.2.10"), "cannot remove itself")
	wantBadInput(t, remove("e9"), "e9 is not a member")
	wantBadInput(t, remove("192.0.2.1"), "192.0.2.1 is not a member")
	g.refuse("list", "no leader")
	wantError(t, remove("e1"), "no leader")
	g.wantChanges(t)

	g.refuse("remove", "unhealthy cluster")
	wantError(t, remove("e1"), "etcd says: unhealthy cluster")
	wantEqual(t, "", g.log)
}

const (
	announce = `add {"peerURLs":["https://192.0.2.12:2380"],"isLearner":true}`
	promote  = `promote {"ID":"12"}`
)

var newAddress = netip.MustParseAddr("192.0.2.12")

func TestAddGivesAVoteOnlyToAMemberThatHasCaughtUp(t *testing.T) {
	g := newGateway(t)
	g.refuse("list", "no leader")
	g.refuse("add", "unhealthy cluster")

	// The machine does not come, and the command is ended.
	g.client.clock = clocktest.New(3 * time.Second)
	if err := g.client.Add(t.Context(), newAddress, g.say); !errors.Is(err, clocktest.ErrTimeUp) {
		t.Fatalf("with no machine: %v", err)
	}
	g.wantChanges(t, announce, announce)

	// A second run finds it announced.
	g.client.clock = clocktest.New(time.Minute)
	g.refuse("promote", "not in sync with leader")
	g.with(func() {
		lists := 0
		g.onList = func() {
			lists++
			if lists == 2 {
				g.members[2].Name = "e2"
				g.members[2].ClientURLs = []string{g.url}
			}
		}
	})
	g.log = ""
	check(t, g.client.Add(t.Context(), newAddress, g.say))
	g.wantChanges(t, announce, announce, promote, promote)
	const waiting = "waiting for the member at 192.0.2.12: "
	wantEqual(t, waiting+"it is announced, and has not started; boot its machine if that is off\n"+
		waiting+"etcd says: not in sync with leader\n"+
		waiting+"it has caught up\n"+
		"e2 is a member, with a vote\n", g.log)
}

func TestAddLeavesAVoterAlone(t *testing.T) {
	g := newGateway(t)
	check(t, g.client.Add(t.Context(), netip.MustParseAddr("192.0.2.11"), g.say))
	g.add(gatewayMember{ID: "12", Name: "e2", PeerURLs: peer("192.0.2.12"), ClientURLs: g.down()})
	wantBadInput(t, g.client.Add(t.Context(), newAddress, g.say), "render etcd remove e2")
	g.wantChanges(t)
}

func TestAnnounceAddsOneLearnerAndDoesNotWaitForIt(t *testing.T) {
	g := newGateway(t)
	g.refuse("add", "unhealthy cluster")
	check(t, g.client.Announce(t.Context(), newAddress, g.say))
	wantEqual(t, "waiting for etcd to take a member at 192.0.2.12: etcd says: unhealthy cluster\n", g.log)
	check(t, g.client.Announce(t.Context(), newAddress, g.say))
	check(t, g.client.Announce(t.Context(), netip.MustParseAddr("192.0.2.11"), g.say))
	g.wantChanges(t, announce, announce)
}

func TestAnnounceRefusesTheAddressOfADeadVoter(t *testing.T) {
	g := newGateway(t)
	g.add(gatewayMember{ID: "12", Name: "e2", PeerURLs: peer("192.0.2.12"), ClientURLs: g.down()})
	wantBadInput(t, g.client.Announce(t.Context(), newAddress, g.say), "render etcd remove e2")
	g.wantChanges(t)
}

func TestExpelTriesUntilTheMemberIsGone(t *testing.T) {
	const remove = `remove {"ID":"12"}`
	g := newGateway(t)
	g.add(gatewayMember{ID: "12", PeerURLs: peer("192.0.2.12"), IsLearner: true})
	g.refuse("list", "no leader")
	g.refuse("remove", "unhealthy cluster")
	check(t, g.client.Expel(t.Context(), newAddress, g.say))
	check(t, g.client.Expel(t.Context(), newAddress, g.say))
	wantBadInput(t, g.client.Expel(t.Context(), netip.MustParseAddr("192.0.2.10"), g.say), "cannot remove itself")
	g.wantChanges(t, remove, remove)
	if want := "removed the old member 192.0.2.12; its data"; !strings.Contains(g.log, want) {
		t.Errorf("%q is not in:\n%s", want, g.log)
	}
}

func TestExpelDoesNotTakeSilenceForSuccess(t *testing.T) {
	g := newGateway(t)
	g.client.endpoint = g.down()[0]
	g.client.clock = clocktest.New(time.Second)
	if err := g.client.Expel(t.Context(), newAddress, g.say); !errors.Is(err, clocktest.ErrTimeUp) {
		t.Error(err)
	}
}
