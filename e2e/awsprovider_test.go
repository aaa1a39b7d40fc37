package e2e

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/ec2"
	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

const (
	awsNode        = "ip-10-0-0-10.eu-west-1.compute.internal"
	awsNodeAddress = "10.0.0.10"
	firstEndpoint  = "10.0.0.100"
	secondEndpoint = "10.0.0.200"
)

// No guard runs that would reissue the API server's certificate, so that has both endpoints from the start.
// The names after a $ stand for the ids that the mock gives out.
const withAWSProvider = `apiVersion: renderer/v1
kind: ClusterConfig
name: lab
kubernetes: $kubernetes
api: {endpoint: ` + firstEndpoint + `, extraSANs: [` + secondEndpoint + `]}
controlPlane:
  nodes: [{name: ` + awsNode + `, address: ` + awsNodeAddress + `}]
  controllerManager: {extraArgs: [--node-monitor-grace-period=1h]}
overlays: [without-pods]
delivery: {url: "s3://configs"}
platform:
  aws:
    region: ` + ec2.Region + `
    subnets: {eu-west-1a: $subnetA, eu-west-1b: $subnetB, eu-west-1c: $subnetC}
    tags: {team: shop}
machineDefaults:
  aws: {image: $flatcar, instanceType: m6i.large, instanceProfile: worker, securityGroups: [$nodes]}
pools:
  - name: web
    replicas: 2
    zones: [eu-west-1a, eu-west-1b]
  - name: jobs
    os: ubuntu
    autoscale: {min: 1, max: 3}
    zones: [eu-west-1c]
    aws:
      image: $ubuntu
      instanceType: c6i.xlarge
      spot: true
      dataDisks: [{size: 200Gi, throughput: 250}]
      tags: {Team: data}
`

// withoutPods keeps an apply from waiting for any pod, since there is no kubelet.
const withoutPods = withoutRollouts + `  - target: {kind: Deployment}
    patch: '[{op: add, path: /spec/paused, value: true}]'
`

// slowDrain is an overlay for a pool.
const slowDrain = `kind: Component
patches:
  - target: {kind: MachineDeployment}
    patch: '[{op: add, path: /spec/template/spec/deletion, value: {nodeDrainTimeoutSeconds: 900}}]'
`

// awsCluster is a control plane of plain processes, with Cluster API and its AWS provider before a mock of EC2.
// The test plays `render start` and the kubelets.
type awsCluster struct {
	*cluster
	cloud       *ec2.Mock
	ids         map[string]string
	controllers []process
	// stopFirstEndpoint also ends the connections through it.
	stopFirstEndpoint func()
	// renderer is the program that renders and applies.
	renderer string
	// pools is what the config should give, and booted has the instances that have got a Node.
	pools  map[string]*wantedPool
	booted map[string]bool
}

func TestAWSProvider(t *testing.T) {
	t.Run("machines", func(t *testing.T) {
		if c := newAWSCluster(t, tools.Renderer(t)); c != nil {
			c.checkRefusals()
			c.checkCapacity()
			c.checkExample()
			c.changeAll(c.machineEdits(), c.spotEdits(), c.nodeEdits())
		}
	})
	t.Run("sizes", func(t *testing.T) {
		if c := newAWSCluster(t, tools.Renderer(t)); c != nil {
			c.changeAll(c.sizeEdits(), c.placeEdits(), c.endpointEdits(), c.removals())
		}
	})
	t.Run("from-0.1.0", func(t *testing.T) {
		if c := newAWSCluster(t, tools.FirstRelease(t)); c != nil {
			c.changeAll(c.newRenderer(), c.endpointEdits(), c.handOver())
		}
	})
}

// changeAll makes each edit in turn. Afterwards no controller may have lacked a right, or sent a bad request to EC2.
func (c *awsCluster) changeAll(edits ...[]poolEdit) {
	for _, edit := range slices.Concat(edits...) {
		c.change(edit)
	}
	for _, controller := range c.controllers {
		for _, line := range controller.denials(c.t) {
			c.t.Errorf("%s: %s", controller.name, line)
		}
	}
	for _, refusal := range c.cloud.Refusals() {
		c.t.Errorf("the mock has refused %s", refusal)
	}
}

// newAWSCluster returns a cluster whose first pools have their instances, or nil outside the sandbox.
func newAWSCluster(t *testing.T, renderer string) *awsCluster {
	release := tools.Release134
	tools.Debian(t, "iproute2")
	release.Program(t, "etcd")
	release.Program(t, "kube-apiserver")
	tools.Renderer(t)
	moto := tools.Moto(t)
	core := provider{name: "capi", program: tools.ClusterAPI(t), config: coreConfigDir(t), port: 9443}
	core.crds = crds(t, core.config+"/crd/bases", "")
	aws := provider{
		name:    "capa",
		program: tools.AWSProvider(t),
		config:  tools.Module(t, tools.AWSProviderModule) + "/config",
		port:    9453,
	}
	aws.crds = crds(t, aws.config+"/crd/bases", "cluster.x-k8s.io/v1beta1: v1beta1_v1beta2",
		"awsclusters", "awsclustercontrolleridentities", "awsmachines", "awsmachinetemplates")
	if !sandbox.Enter(t) {
		return nil
	}
	sandbox.Run(t, "ip", "address", "add", awsNodeAddress+"/32", "dev", "lo")
	c := &awsCluster{cloud: startEC2(t, moto), renderer: renderer, booted: map[string]bool{}}
	c.stopFirstEndpoint = startEndpoint(t, firstEndpoint)
	startEndpoint(t, secondEndpoint)
	c.ids = createAWSResources(c.cloud)
	c.ids["kubernetes"] = release.Kubernetes
	output := rendered.RenderWith(t, renderer, map[string]string{
		"cluster.yaml":                    c.withIDs(withAWSProvider),
		"without-pods/kustomization.yaml": withoutPods,
		"slow-drain/kustomization.yaml":   slowDrain,
		"big":                             incompressible(),
	})
	startPlane(t, release, output, awsNode)
	c.cluster = &cluster{
		Lab:    &lab.Lab{Output: output},
		shape:  shape{release: release},
		t:      t,
		config: restConfig(t, output.Path("auth/kubeconfig")),
	}
	createAll(t, c.config, rendered.Files(t, output.Path("manifests")))
	c.mustKubectl("patch", "-n", "kube-system", "configmap/cluster-config",
		"-p", `{"data": {"bootstrapped": "true"}}`)

	aws.environment = c.cloud.ClientEnvironment()
	aws.flags = []string{
		serviceEndpoints(c.cloud.URL),
		"--sync-period=10s", // or it takes a minute to see that an instance has ended
	}
	c.installProviders(core, aws)
	if renderer != tools.Renderer(t) {
		// 0.1.0 applies the token's Secret before its account, and waits for ever if Kubernetes deletes it in between.
		c.mustKubectl("create", "-f", output.Path("pools/namespace_render-pools.yaml"),
			"-f", output.Path("pools/render-pools_serviceaccount_cluster-api.yaml"))
	}
	t.Cleanup(c.explainFailure)
	c.pools = c.firstPools()
	c.change(poolEdit{name: "creation"})
	return c
}

// startEndpoint runs a load balancer for the API at an address.
func startEndpoint(t *testing.T, address string) (stop func()) {
	sandbox.Run(t, "ip", "address", "add", address+"/32", "dev", "lo")
	listener, err := net.Listen("tcp", address+":6443")
	tools.Check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	lab.RunBalancer(ctx, listener, awsNodeAddress)
	return stop
}

func startEC2(t *testing.T, moto string) *ec2.Mock {
	const url = "http://127.0.0.1:5000/"
	command := exec.Command(moto, "--host", "127.0.0.1", "--port", "5000")
	command.Env = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, ec2.MotoEnvironment...)
	startProcess(t, "moto", command)
	eventually(t, patience, "moto answers", func() error { return answers(url + "moto-api/") })
	return ec2.New(t, url)
}

// createAWSResources makes what docs/how-to/aws.md lists as needed first, and returns the ids.
func createAWSResources(cloud *ec2.Mock) map[string]string {
	vpc := cloud.CreateVPC("10.0.0.0/16")
	cloud.CreateInstanceProfile("worker")
	cloud.CreateInstanceProfile("batch")
	return map[string]string{
		"subnetA":    cloud.CreateSubnet(vpc, "eu-west-1a", "10.0.1.0/24"),
		"subnetB":    cloud.CreateSubnet(vpc, "eu-west-1b", "10.0.2.0/24"),
		"subnetC":    cloud.CreateSubnet(vpc, "eu-west-1c", "10.0.3.0/24"),
		"nodes":      cloud.CreateSecurityGroup(vpc, "nodes"),
		"databases":  cloud.CreateSecurityGroup(vpc, "databases"),
		"flatcar":    cloud.RegisterImage("flatcar"),
		"ubuntu":     cloud.RegisterImage("ubuntu"),
		"coreOS":     cloud.RegisterImage("fedora-coreos"),
		"nextUbuntu": cloud.RegisterImage("next-ubuntu"),
	}
}

func (c *awsCluster) withIDs(text string) string {
	return os.Expand(text, func(name string) string { return c.ids[name] })
}

// serviceEndpoints names every service that the provider lets one name. Its other clients read AWS_ENDPOINT_URL.
func serviceEndpoints(url string) string {
	var pairs []string
	const services = "ec2 eks elasticloadbalancing events s3 secretsmanager sqs ssm sts tagging"
	for service := range strings.FieldsSeq(services) {
		pairs = append(pairs, service+"="+url)
	}
	return "--service-endpoints=" + ec2.Region + ":" + strings.Join(pairs, ",")
}

// checkRefusals shows that the webhooks are in the path, with changes to our objects that only they refuse.
func (c *awsCluster) checkRefusals() {
	const firstName = "jsonpath={.items[0].metadata.name}"
	template := c.mustKubectl("get", "-n", "render-pools", "awsmachinetemplates", "-o", firstName)
	machine := c.mustKubectl("get", "-n", "render-pools", "awsmachines", "-o", firstName)
	for _, refused := range []struct{ object, patch, says string }{
		{"awscluster/lab", `{"spec": {"region": "us-east-1"}}`, "field is immutable"},
		{"awsmachine/" + machine, `{"spec": {"instanceType": "t3.small"}}`, "cannot be modified"},
		{
			"awsmachinetemplate/" + template,
			`{"spec": {"template": {"spec": {"instanceType": "t3.small"}}}}`,
			"AWSMachineTemplate.Spec is immutable",
		},
		{
			"machinedeployment/lab-web-eu-west-1a",
			`{"spec": {"template": {"spec": {"version": "latest"}}}}`,
			"must be a valid semantic version",
		},
	} {
		said, _ := c.kubectl("patch", "-n", "render-pools", refused.object, "--type=merge", "-p", refused.patch)
		c.want(said, refused.says)
	}
}

// checkCapacity wants what the autoscaler needs to scale from zero, which the provider asks EC2 for.
func (c *awsCluster) checkCapacity() {
	eventually(c.t, patience, "each template's status has its CPUs and memory", func() error {
		return c.sorted("2/8Gi 2/8Gi 4/8Gi", "awsmachinetemplates", "{.status.capacity.cpu}/{.status.capacity.memory}")
	})
}

// checkExample has the webhooks validate the example's objects, which its overlays have changed.
func (c *awsCluster) checkExample() {
	example := rendered.Render(c.t, rendered.Files(c.t, "../examples/aws"))
	said := c.mustKubectl("apply", "--server-side", "--field-manager=example", "--force-conflicts",
		"--dry-run=server", "--validate=strict", "-f", example.Path("pools"))
	c.want(said, "awscluster.", "awsmachinetemplate.", "machinedeployment.", "machinehealthcheck.")
}

// explainFailure logs what the controllers and the mock have to say.
func (c *awsCluster) explainFailure() {
	if !c.t.Failed() {
		return
	}
	const conditions = `jsonpath={range .items[*]}{.kind}/{.metadata.name}:{"\n"}` +
		`{range .status.conditions[?(@.message!="")]}  {.type}: {.message}{"\n"}{end}{end}`
	said, _ := c.kubectl("get", "-n", "render-pools", "clusters,machinesets,machines,awsmachines", "-o", conditions)
	c.t.Logf("the conditions are:\n%s\nthe mock has refused:\n%s", said, strings.Join(c.cloud.Refusals(), "\n"))
}
