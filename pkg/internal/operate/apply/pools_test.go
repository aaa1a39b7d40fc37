package apply_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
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
`
	withPool     = cloud + "pools: [{name: web, replicas: 2}]\n"
	poolSecrets  = "/api/v1/namespaces/render-pools/secrets/"
	capiCluster  = "/apis/cluster.x-k8s.io/v1beta2/namespaces/render-pools/clusters/demo"
	cloudCluster = "/apis/infrastructure.cluster.x-k8s.io/v1beta2/namespaces/render-pools/awsclusters/demo"
)

var clusterAPI = []string{
	definition("cluster.x-k8s.io", "v1beta2", "Cluster"),
	definition("cluster.x-k8s.io", "v1beta2", "MachineDeployment"),
	definition("cluster.x-k8s.io", "v1beta2", "MachineHealthCheck"),
	definition("infrastructure.cluster.x-k8s.io", "v1beta2", "AWSCluster"),
	definition("infrastructure.cluster.x-k8s.io", "v1beta2", "AWSMachineTemplate"),
}

// infrastructure is what the tests read of an AWSCluster or AzureCluster.
type infrastructure struct {
	Spec struct {
		ControlPlaneEndpoint struct{ Host string }
	}
	Status struct {
		Ready          bool
		Initialization struct{ Provisioned bool }
	}
}

func TestPoolsAreLeftOutUntilClusterAPIIsInstalled(t *testing.T) {
	files := slim(render(t, withPool))
	c := bootstrap(t, files)
	c.SetYAML(clusterAPI[:4]...)
	done := c.apply(files).succeeds()
	wantIn(t, done.log, "pools/ is left out", "there is no AWSMachineTemplate")
	wantEqual(t, "a write to the pools' namespace", done.firstWrite("/render-pools"), -1)
	wantEqual(t, "pools-pending", c.recorded(record.PoolsPendingKey), "true")

	c.SetYAML(clusterAPI...)
	c.apply(files).succeeds()
	wantEqual(t, "pools-pending", c.recorded(record.PoolsPendingKey), "false")
	status := kubetest.Read[infrastructure](c.Server, cloudCluster).Status
	wantEqual(t, "ready", status.Ready, true)
	wantEqual(t, "provisioned", status.Initialization.Provisioned, true)
	kubeconfig := kubetest.Read[corev1.Secret](c.Server, poolSecrets+"demo-kubeconfig")
	wantIn(t, string(kubeconfig.Data["value"]), "token-of-cluster-api", "https://api.example.com:")
	wantEqual(t, "its label", kubeconfig.Labels["cluster.x-k8s.io/cluster-name"], "demo")
	wantEqual(t, "what a further apply prints", c.apply(files).succeeds().printed, nil)
}

func TestPoolsWaitForTheAddOnsWebhooksOnly(t *testing.T) {
	files := slim(render(t, withPool, append([]string{webhook, configMap("a", "1")}, clusterAPI...)...))
	base := bootstrap(t, slim(render(t, withPool)))
	for stuck, poolsApplied := range map[string]bool{"hook": false, "a": true} {
		c := base.clone(t)
		c.Fail(1000, kubetest.Failure{Code: 503}, func(r kubetest.Request) bool {
			return r.Writes() && r.Name == stuck
		})
		c.apply(files).timesOut(stuck)
		wantEqual(t, "the pools are applied without "+stuck, c.Has(capiCluster), poolsApplied)
	}
	base.apply(files).succeeds().writesInOrder("/hook", "/namespaces/render-pools", "/demo-kubeconfig")
}

func TestNoKubeconfigIsWrittenBeforeItsTokenIsIssued(t *testing.T) {
	files := slim(render(t, withPool, clusterAPI...))
	c := bootstrap(t, files)
	c.RunControllers(false)
	c.apply(files).timesOut("has not issued Cluster API's token yet")
	wantEqual(t, "the kubeconfig is there", c.Has(poolSecrets+"demo-kubeconfig"), false)
}

func TestATokenWaitsForItsServiceAccount(t *testing.T) {
	const account = "/api/v1/namespaces/render-pools/serviceaccounts/" + record.PoolAccount
	files := slim(render(t, withPool, clusterAPI...))
	for _, failures := range []int{0, 2} {
		c := bootstrap(t, files)
		c.Fail(failures, kubetest.Failure{Code: 503}, writeTo(account))
		c.apply(files).succeeds()
		kubeconfig := kubetest.Read[corev1.Secret](c.Server, poolSecrets+"demo-kubeconfig")
		wantIn(t, string(kubeconfig.Data["value"]), "token-of-cluster-api")
	}
}

func TestARefusedPoolIsNotRetried(t *testing.T) {
	files := slim(render(t, withPool, clusterAPI...))
	c := bootstrap(t, files)
	c.Fail(1, kubetest.Failure{Code: 422}, writeTo(capiCluster))
	err := c.apply(files).err
	if _, badInput := diag.As(err); !badInput {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestTheClusterOutlivesItsLastPool(t *testing.T) {
	before := slim(render(t, withPool, clusterAPI...))
	c := bootstrap(t, before)
	c.apply(before).succeeds()
	after := slim(render(t, cloud, clusterAPI...))
	pruned := c.apply(after).succeeds().deletions()
	wantIn(t, strings.Join(pruned, "\n"), "/machinedeployments/", "/awsmachinetemplates/")
	for _, path := range []string{capiCluster, cloudCluster, poolSecrets + record.PoolAccount} {
		wantEqual(t, path+" is there", c.Has(path), true)
	}
	c.apply(after, change.PruneNamespaces).succeeds()
	wantEqual(t, "the Cluster is there after --allow", c.Has(capiCluster), false)
}
