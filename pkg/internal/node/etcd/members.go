package etcd

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Member is a member as etcd lists it. It has no name until it has started.
type Member struct {
	ID, Name             string
	PeerURLs, ClientURLs []string
	IsLearner            bool
	// Version is empty if it does not answer.
	Version string
}

func (m Member) hasAddress(address netip.Addr) bool {
	return slices.Contains(m.PeerURLs, peerURL(address))
}

func peerURL(address netip.Addr) string {
	return record.Node{Addresses: []netip.Addr{address}}.URL(record.EtcdPeerPort)
}

// The requests of etcd's cluster API.
type (
	listRequest struct {
		Linearizable bool `json:"linearizable"`
	}
	addRequest struct {
		PeerURLs  []string `json:"peerURLs"`
		IsLearner bool     `json:"isLearner"`
	}
	memberRequest struct {
		ID string `json:"ID"`
	}
)

func (c *Client) memberURL(verb string) string { return c.endpoint + "/v3/cluster/member/" + verb }

// List returns the members, sorted by name, and asks each for its version.
func (c *Client) List(ctx context.Context) ([]Member, error) {
	list, err := call[struct{ Members []Member }](ctx, c, c.memberURL("list"), listRequest{Linearizable: true})
	if err != nil {
		return nil, err
	}
	for i, m := range list.Members {
		list.Members[i].Version = c.version(ctx, m)
	}
	slices.SortFunc(list.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return list.Members, nil
}

// version returns "" for a member that does not answer.
func (c *Client) version(ctx context.Context, m Member) string {
	if len(m.ClientURLs) == 0 {
		return ""
	}
	status, _ := call[struct{ Version string }](ctx, c, m.ClientURLs[0]+"/v3/maintenance/status", empty{})
	return status.Version
}

// Remove removes the member with this name or address. etcd itself refuses if that would cost it its quorum.
func (c *Client) Remove(ctx context.Context, who string, log progress.Log) error {
	name, err := c.remove(ctx, who)
	if err == nil {
		log("removed %s; wipe its machine before it runs again", name)
	}
	return err
}

// remove returns the member's name, or who if it never started.
func (c *Client) remove(ctx context.Context, who string) (string, error) {
	members, err := c.List(ctx)
	if err != nil {
		return "", err
	}
	address, _ := netip.ParseAddr(who) // a name gives the zero address, which no member has
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == who || m.hasAddress(address) })
	if i < 0 {
		return "", diag.Errorf("%s is not a member; `render etcd list` shows who is", who)
	}
	member := members[i]
	if member.Name == c.self {
		return "", diag.Errorf("a member cannot remove itself; run this on another")
	}
	_, err = call[empty](ctx, c, c.memberURL("remove"), memberRequest{member.ID})
	return cmp.Or(member.Name, who), err
}

// Add announces a member as a learner, and gives it a vote once it has caught up. It is safe to kill and rerun.
func (c *Client) Add(ctx context.Context, address netip.Addr, log progress.Log) error {
	return log.Until(ctx, c.clock, "the member at "+address.String(), func(ctx context.Context) error {
		return c.advance(ctx, address, log)
	})
}

// Announce is the first half of Add, for a caller that starts the member itself.
func (c *Client) Announce(ctx context.Context, address netip.Addr, log progress.Log) error {
	return log.Until(ctx, c.clock, "etcd to take a member at "+address.String(), func(ctx context.Context) error {
		err := c.advance(ctx, address, log)
		if errors.Is(err, errAnnounced) {
			return nil
		}
		return err
	})
}

// Expel removes the member at an address, if there is one. etcd refuses for a few seconds after any member has
// restarted, so it tries until that works.
func (c *Client) Expel(ctx context.Context, address netip.Addr, log progress.Log) error {
	return log.Until(ctx, c.clock, "etcd to let go of "+address.String(), func(ctx context.Context) error {
		members, err := c.List(ctx)
		if err != nil || !slices.ContainsFunc(members, func(m Member) bool { return m.hasAddress(address) }) {
			return err
		}
		name, err := c.remove(ctx, address.String())
		if err == nil { // a new machine may have the member's name and address already
			log("removed the old member %s; its data must not be used again", name)
		}
		return err
	})
}

// These say how far a new member has come, while Add waits for it.
var (
	errAnnounced = errors.New("it is announced, and has not started; boot its machine if that is off")
	errPromoted  = errors.New("it has caught up")
)

// advance takes the next step in adding a member. It returns nil once the member has a vote and answers.
func (c *Client) advance(ctx context.Context, address netip.Addr, log progress.Log) error {
	members, err := c.List(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(members, func(m Member) bool { return m.hasAddress(address) })
	if i < 0 {
		learner := addRequest{PeerURLs: []string{peerURL(address)}, IsLearner: true}
		_, err := call[empty](ctx, c, c.memberURL("add"), learner)
		return cmp.Or(err, errAnnounced)
	}
	member := members[i]
	switch {
	case member.IsLearner && member.Name == "":
		return errAnnounced
	case member.IsLearner:
		_, err := call[empty](ctx, c, c.memberURL("promote"), memberRequest{member.ID})
		return cmp.Or(err, errPromoted)
	case member.Version == "":
		return diag.Errorf("%s has that address, and does not answer; "+
			"to replace it, run `render etcd remove %[1]s` first", member.Name)
	}
	log("%s is a member, with a vote", member.Name)
	return nil
}
