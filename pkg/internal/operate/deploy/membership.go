package deploy

import (
	"context"
	"errors"
	"net/netip"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// add brings a new machine into a cluster that is up. A member of etcd has no vote until it has caught up.
func (r *run) add(ctx context.Context, m *survey.Machine) error {
	if err := r.Surveyor.Inspect(ctx, m); err != nil {
		return r.skipIfHarmless(m, err)
	}
	if m.IsMember() && len(r.cluster.Members) == 0 {
		return errors.New("no member of etcd says who its members are, so this one is not started")
	}
	if m.Joining {
		// What the host would refuse is found out before etcd is changed.
		if _, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Preview}); err != nil {
			return err
		}
		if err := r.removeMember(ctx, m); err != nil {
			return err
		}
		if err := r.askEtcd(ctx, m, agentapi.AnnounceMember, m.Config.Identity.Addresses[0]); err != nil {
			return err
		}
	}
	if err := r.setUp(ctx, m); err != nil {
		return err
	}
	if m.Joining {
		if err := r.askEtcd(ctx, m, agentapi.PromoteMember, m.Config.Identity.Addresses[0]); err != nil {
			return err
		}
		m.Joining = false
	}
	return r.conclude(ctx, m)
}

// setUp installs a machine that has no pods to lose.
func (r *run) setUp(ctx context.Context, m *survey.Machine) error {
	if !r.needsInstall(m) {
		return nil
	}
	return r.install(ctx, m, "", r.markFor(m, agentapi.Restarts{}))
}

// retire takes a machine out of the cluster. Its Node goes last, since that is how a later run would find it.
func (r *run) retire(ctx context.Context, m *survey.Machine) error {
	if r.wasMember(m) && len(r.cluster.Members) == 0 {
		return errors.New("no member of etcd says who its members are, so this one is not stopped")
	}
	log := r.logFor(m)
	answers := r.Surveyor.Inspect(ctx, m) == nil
	if err := r.drain(ctx, m, forGood); err != nil {
		return err
	}
	if err := r.removeMember(ctx, m); err != nil {
		return err
	}
	if answers {
		if _, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Retire}); err != nil {
			return err
		}
		log("stopped; it still has its keys and data, so wipe it")
	} else {
		log("it was not stopped: %v; wipe it before it runs again, or it registers anew", m.Err)
	}
	if !m.HasNode() {
		return nil
	}
	log("deleting its Node")
	return r.untilAPI(ctx, log, "the API to delete its Node", func(ctx context.Context, api *kube.Client) error {
		return api.DeleteNode(ctx, m.Name)
	})
}

// wasMember goes by the cluster's record.
func (r *run) wasMember(m *survey.Machine) bool {
	return r.cluster.Record != nil && record.HasNode(r.cluster.Record.Etcd, m.Name)
}

// removeMember removes the machine's member that is leaving, if it has one.
func (r *run) removeMember(ctx context.Context, m *survey.Machine) error {
	if m.Leaving == nil {
		return nil
	}
	err := r.poll(ctx, r.logFor(m), "the members that stay to be healthy", func(ctx context.Context) error {
		return r.checkOthers(ctx, m, keepsVote, staticpod.Etcd)
	})
	if err != nil {
		return err
	}
	if err := r.askEtcd(ctx, m, agentapi.RemoveMember, m.Leaving.Address); err != nil {
		return err
	}
	m.Leaving = nil
	return nil
}

// askEtcd has another member do something about a machine's.
func (r *run) askEtcd(ctx context.Context, m *survey.Machine, task agentapi.Task, address netip.Addr) error {
	for _, other := range r.machines(hasVote) {
		if other != m && other.Config != nil {
			_ = r.Surveyor.Inspect(ctx, other) // one that does not answer is not chosen
		}
	}
	member, err := r.healthyMember(m)
	if err != nil {
		return err
	}
	_, err = r.call(ctx, member, agentapi.Request{Task: task, Member: address})
	return err
}

func (r *run) snapshot(ctx context.Context, m *survey.Machine) error {
	_, err := r.call(ctx, m, agentapi.Request{Task: agentapi.Snapshot})
	return err
}
