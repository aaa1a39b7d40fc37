package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const connectTimeout = 15 * time.Second

// ErrAnotherCluster means that the API which answers is not of this output.
var ErrAnotherCluster = errors.New("the cluster that answers has another CA than this output")

type connection struct {
	api *kube.Client
	err error
}

// Connect returns a client for the endpoint or, if that does not answer, for a control-plane node that does.
// The error says why the endpoint does not answer, so there may be both.
func (s Surveyor) Connect(ctx context.Context) (*kube.Client, error) {
	var tries sync.WaitGroup
	defer tries.Wait() // they end with ctx
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	nodes := s.Assets.Record.ControlPlaneNodes
	direct := make(chan connection, len(nodes))
	for _, node := range nodes {
		tries.Go(func() { direct <- s.try(ctx, node.URL(record.APIServerPort)) })
	}
	server := cmp.Or(s.Server, s.Assets.Record.Endpoint.URL())
	endpoint := s.try(ctx, server)
	if endpoint.err == nil {
		return endpoint.api, nil
	}
	err := fmt.Errorf("the API at %s: %w", server, endpoint.err)
	for range nodes {
		if node := <-direct; node.err == nil {
			return node.api, err
		}
	}
	return nil, err
}

// try reads from etcd, since a server that has lost its member still tells its version.
func (s Surveyor) try(ctx context.Context, server string) connection {
	api, err := s.Dial(ctx, server)
	if err != nil {
		return connection{err: err}
	}
	_, err = api.RecordData(ctx)
	switch {
	case kube.IsOtherCA(err):
		return connection{err: ErrAnotherCluster}
	case err != nil && !apierrors.IsNotFound(err):
		return connection{err: err}
	}
	return connection{api: api}
}
