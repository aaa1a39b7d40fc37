package status_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	cloud = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.35"
api: {endpoint: api.example.com}
platform:
  aws: {region: eu-west-1, subnets: {eu-west-1a: subnet-0123456789abcdef0}}
delivery: {url: "s3://configs/demo"}
controlPlane:
  nodes: [{name: ip-10-0-0-10.eu-west-1.compute.internal, address: 10.0.0.10}]
machineDefaults:
  aws:
    image: ami-0123456789abcdef0
    instanceType: m7i.large
    instanceProfile: worker
    securityGroups: [sg-0123456789abcdef0]
pools: [{name: web, replicas: 3}]
`
	definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: machinedeployments.cluster.x-k8s.io},
  spec: {group: cluster.x-k8s.io, scope: Namespaced, names: {kind: MachineDeployment, plural: machinedeployments},
    versions: [{name: v1beta2, served: true, storage: true}]}}`
	deployment = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment,
  metadata: {name: %s, namespace: render-pools}, spec: {replicas: 3},
  status: {observedGeneration: %d, replicas: %d, upToDateReplicas: %d, readyReplicas: %d}}`
)

func TestTheRolloutOfAManagedPool(t *testing.T) {
	assets := render(t, cloud)
	name := take(t, healthy(t, assets), assets).Pools[0].Deployment
	rollout := func(observed, existing, upToDate, ready int) func(*site) {
		return func(s *site) { s.API.SetYAML(fmt.Sprintf(deployment, name, observed, existing, upToDate, ready)) }
	}
	const done = "3 of 3 machines up to date, 3 ready\n\n"
	for _, c := range []struct {
		change func(*site)
		want   string
	}{
		{rollout(1, 3, 3, 3), done},
		{rollout(1, 4, 2, 3), "2 of 3 machines up to date, 3 ready\n  it is rolling, with 2 machines still to replace"},
		{rollout(1, 3, 3, 1), "3 of 3 machines up to date, 1 ready\n  it waits for 2 machines to be ready"},
		{rollout(0, 3, 3, 3), "3 of 3 machines up to date, 3 ready\n  Cluster API has not seen its last change"},
		{func(*site) {}, "not applied\n  the cluster does not have it yet"},
		{func(s *site) { s.Unanswered[""] = syscall.ECONNREFUSED }, "unknown\n\n"},
		{func(s *site) {
			s.API.Fail(1, kubetest.Timeout, func(r kubetest.Request) bool { return r.Resource == "machinedeployments" })
		}, "unknown\n  Get "},
		{func(s *site) {
			s.SetRecord(assets, map[string]string{record.BootstrappedKey: "true", record.PoolsPendingKey: "true"})
		}, "not applied\n  Cluster API is not installed"},
	} {
		s := healthy(t, assets)
		s.API.SetYAML(definition)
		s.Boot("web", "one-of-the-pool", "10.0.0.20")
		c.change(s)
		found := take(t, s, assets)
		wantIn(t, string(found.Text()), "Pool web ("+name+"): "+c.want)
		wantEqual(t, c.want == done, found.OK)
		wantEqual(t, 1, len(found.Machines))
	}
}
