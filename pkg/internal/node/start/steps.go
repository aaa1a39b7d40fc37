package start

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func (s *starter) startBootstrapPods(ctx context.Context) error {
	if s.plane.Node.Hosting == record.Static {
		return nil
	}
	for _, program := range staticpod.Plane {
		if s.plane.Probe(ctx, program) == nil {
			continue
		}
		if err := s.plane.StartBootstrapWith(program, bootstrapPod(s.output, program)); err != nil {
			return err
		}
	}
	return nil
}

func (s *starter) awaitAPI(ctx context.Context) error {
	return s.log.Until(ctx, s.clock, "the API", func(ctx context.Context) error {
		if err := s.checkAPI(ctx); err != nil {
			return err
		}
		return s.readClusterState(ctx)
	})
}

func (s *starter) readClusterState(ctx context.Context) error {
	recorded, err := s.plane.API.RecordData(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	revision := recorded[record.RevisionKey]
	switch {
	case recorded[record.AddonsPendingKey] == s.output.Revision:
		s.found = lacksAddons
	case recorded[record.BootstrappedKey] == "":
		s.found = unfinished
	case recorded[record.PoolsPendingKey] == "true" && revision == s.output.Revision:
		s.found = lacksPools
	default:
		s.found = bootstrapped
		s.log("the cluster has been bootstrapped and is at revision %s; nothing of this output (%s) is applied",
			revision, s.output.Revision)
	}
	return nil
}

func (s *starter) applyManifests(ctx context.Context) error {
	if s.found != unfinished {
		return nil
	}
	if err := s.applier.Begin(ctx); err != nil {
		return err
	}
	return s.applier.ApplyDirs(ctx, asset.Manifests)
}

func (s *starter) awaitOwnPods(ctx context.Context) error {
	return s.log.Until(ctx, s.clock, "the control plane's own pods", s.checkOwnPods)
}

func (s *starter) handOver(ctx context.Context) error {
	for _, program := range staticpod.Plane {
		if err := s.plane.StopBootstrap(program); err != nil {
			return err
		}
	}
	s.unlock() // from here on, the guard looks after the control plane
	return s.log.Until(ctx, s.clock, "the bootstrap pods to end", s.checkNoBootstrapPod)
}

func (s *starter) awaitOwnNode(ctx context.Context) error {
	if !s.output.Record.PodNetwork {
		s.log("not waiting for nodes: none is Ready until you install a pod network")
		return nil
	}
	return s.log.Until(ctx, s.clock, "this node to be Ready", s.checkOwnNode)
}

// applyRest applies the pools together with the add-ons: Cluster API is one of those, and another may need a worker.
func (s *starter) applyRest(ctx context.Context) error {
	if s.found == bootstrapped {
		return nil
	}
	addons, err := s.applier.BeginAddons(ctx)
	if err != nil {
		return err
	}
	s.addons = addons
	var dirs []string
	hasAddons := s.found != lacksPools && len(s.output.Objects[asset.Addons]) > 0
	if hasAddons {
		dirs = append(dirs, asset.Addons)
	}
	switch {
	case s.output.HasPools():
		if err := s.lookForClusterAPI(ctx); err != nil {
			return err
		}
		if !s.poolsPending {
			dirs = append(dirs, asset.Pools)
		}
	case hasAddons && s.output.Record.PodNetwork:
		if err := addons.Until(ctx, "a node that can take the add-ons", s.checkAnyNode); err != nil {
			return err
		}
	}
	return addons.Apply(ctx, dirs...)
}

// lookForClusterAPI sets poolsPending.
func (s *starter) lookForClusterAPI(ctx context.Context) error {
	missing, err := s.applier.MissingForPools(ctx)
	if err != nil {
		return err
	}
	s.poolsPending = missing != ""
	if s.poolsPending {
		s.log("pools/ is not applied, so there will be no workers: Cluster API is not installed (%s). "+
			"Install it, and run `render apply`, or here `render start --assets %s`", missing, s.output.Dir)
	}
	return nil
}

func (s *starter) finish(ctx context.Context) error {
	if s.found == bootstrapped {
		return nil
	}
	return s.addons.Finish(ctx, s.poolsPending)
}
