package status

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Pool is the rollout of one MachineDeployment. A pool that spans zones has one for each.
type Pool struct {
	Name       string `json:"name"`
	Deployment string `json:"deployment"`
	// Wanted is how many machines it should have. The others count those that it has.
	Wanted   int `json:"wanted"`
	Existing int `json:"existing"`
	UpToDate int `json:"upToDate"`
	Ready    int `json:"ready"`
	Check
}

// machineDeployment has the fields that describe a rollout.
type machineDeployment struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ Replicas int }
	Status   struct {
		ObservedGeneration                        int64
		Replicas, UpToDateReplicas, ReadyReplicas int
	}
}

func (c Checker) checkPools(ctx context.Context, cluster *survey.Cluster) []Pool {
	pools := []Pool{}
	for _, o := range c.Surveyor.Assets.Objects[asset.Pools] {
		if !change.IsMachineDeployment(o.ID()) {
			continue
		}
		pool := Pool{Name: o.Unstructured().GetLabels()[record.PoolLabel], Deployment: o.ID().Name}
		pool.Check = newCheck(unknown)
		switch {
		case cluster.PoolsPending:
			pool.State = "not applied"
			pool.add("Cluster API is not installed; add it to the add-ons, and deploy")
		case cluster.API != nil && cluster.Bootstrapped:
			pool.read(ctx, cluster.API, o)
		}
		pools = append(pools, pool)
	}
	return pools
}

func (p *Pool) read(ctx context.Context, api *kube.Client, o object.Object) {
	var live machineDeployment
	target, err := api.PathOf(ctx, o)
	if err == nil {
		live, err = kube.Get[machineDeployment](ctx, api, target)
	}
	if apierrors.IsNotFound(err) {
		p.State = "not applied"
		p.add("the cluster does not have it yet")
		return
	}
	if err != nil {
		p.add(err.Error())
		return
	}
	p.Wanted = live.Spec.Replicas
	p.Existing = live.Status.Replicas
	p.UpToDate = live.Status.UpToDateReplicas
	p.Ready = live.Status.ReadyReplicas
	p.State = fmt.Sprintf("%d of %d machines up to date, %d ready", p.UpToDate, p.Wanted, p.Ready)
	switch {
	case live.Status.ObservedGeneration < live.Metadata.Generation:
		p.add("Cluster API has not seen its last change")
	case p.Existing > p.UpToDate:
		p.add(fmt.Sprintf("it is rolling, with %d machines still to replace", p.Existing-p.UpToDate))
	case p.Ready < p.Wanted:
		p.add(fmt.Sprintf("it waits for %d machines to be ready", p.Wanted-p.Ready))
	}
}
