package etcd

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Member is one as etcd lists it. It has no name until it has started.
type Member struct {
	ID, Name             string
	PeerURLs, ClientURLs []string
	IsLearner            bool
	// Version is empty if it does not answer.
	Version string
}

type none = struct{}

// List returns the members, and asks each for its version.
func (c *Client) List(ctx context.Context) ([]Member, error) {
	list, err := call[struct{ Members []Member }](ctx, c, local+"/v3/cluster/member/list", map[string]bool{"linearizable": true})
	for i, m := range list.Members {
		if len(m.ClientURLs) > 0 {
			status, _ := call[struct{ Version string }](ctx, c, m.ClientURLs[0]+"/v3/maintenance/status", none{}) // no answer is what there is to show
			list.Members[i].Version = status.Version
		}
	}
	slices.SortFunc(list.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return list.Members, err
}

func peerURL(address netip.Addr) string {
	return record.Node{Addresses: []netip.Addr{address}}.URL(record.EtcdPeerPort)
}

// Remove takes out the member with this name or address, if there is one. etcd itself refuses to lose its quorum by that.
func (c *Client) Remove(ctx context.Context, who string, log progress.Log) error {
	members, err := c.List(ctx)
	if err != nil {
		return err
	}
	address, _ := netip.ParseAddr(who)
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == who || slices.Contains(m.PeerURLs, peerURL(address)) })
	switch {
	case i < 0:
		return diag.Errorf("%s is not a member; `render etcd list` shows who is", who)
	case members[i].Name == c.self:
		return diag.Errorf("a member cannot remove itself; run this on another")
	}
	if _, err = call[none](ctx, c, local+"/v3/cluster/member/remove", map[string]string{"ID": members[i].ID}); err == nil {
		log("removed %s; wipe its machine before it runs again", cmp.Or(members[i].Name, who))
	}
	return err
}

// Add announces a member, and gives it a vote once it has caught up. Until then it is a learner,
// so a machine that never comes costs no quorum. It is safe to kill and rerun.
func (c *Client) Add(ctx context.Context, address netip.Addr, log progress.Log) error {
	url := peerURL(address)
	return log.Until(ctx, clock.System{}, "the member at "+address.String(), func(ctx context.Context) error {
		members, err := c.List(ctx)
		if err != nil {
			return err
		}
		switch i := slices.IndexFunc(members, func(m Member) bool { return slices.Contains(m.PeerURLs, url) }); {
		case i < 0:
			_, err = call[none](ctx, c, local+"/v3/cluster/member/add", struct {
				PeerURLs  []string `json:"peerURLs"`
				IsLearner bool     `json:"isLearner"`
			}{[]string{url}, true})
			return cmp.Or(err, errAnnounced)
		case members[i].IsLearner && members[i].Name == "":
			return errAnnounced
		case members[i].IsLearner:
			_, err = call[none](ctx, c, local+"/v3/cluster/member/promote", map[string]string{"ID": members[i].ID})
			return cmp.Or(err, errors.New("it has caught up"))
		case members[i].Version == "":
			return diag.Errorf("%s has that address, and does not answer; to replace it, run `render etcd remove %[1]s` first", members[i].Name)
		default:
			log("%s is a member, with a vote", members[i].Name)
			return nil
		}
	})
}

var errAnnounced = errors.New("it is announced; boot its machine now")
