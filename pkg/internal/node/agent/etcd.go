package agent

import (
	"context"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/etcd"
)

func (s *session) snapshot(ctx context.Context) error {
	client, err := etcd.Connect(s.Installer.Host, s.EtcdEndpoint)
	if err != nil {
		return err
	}
	dir, err := s.Installer.Host.Resolve(paths.EtcdBackups)
	if err != nil {
		return err
	}
	name, err := client.Snapshot(ctx, dir, 0)
	if err == nil {
		s.log("saved %s", name)
	}
	return err
}

func (s *session) changeMembers(ctx context.Context) error {
	client, err := etcd.Connect(s.Installer.Host, s.EtcdEndpoint)
	if err != nil {
		return err
	}
	switch s.Task {
	case agentapi.AnnounceMember:
		return client.Announce(ctx, s.Member, s.log)
	case agentapi.PromoteMember:
		return client.Add(ctx, s.Member, s.log)
	}
	return client.Expel(ctx, s.Member, s.log)
}
