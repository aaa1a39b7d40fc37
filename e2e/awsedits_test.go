package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"strings"

	"github.com/renderer/renderer/e2e/ec2"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

// firstPools is what withAWSProvider should give.
func (c *awsCluster) firstPools() map[string]*wantedPool {
	root := ec2.Disk{GiB: 50, Type: "gp3", Encrypted: true}
	return map[string]*wantedPool{
		"web": {
			Instance: ec2.Instance{
				Type:           "m6i.large",
				Image:          c.ids["flatcar"],
				Profile:        "worker",
				SecurityGroups: []string{c.ids["nodes"]},
				Tags:           map[string]string{"team": "shop"},
			},
			perZone:  map[string]int{"eu-west-1a": 1, "eu-west-1b": 1},
			disks:    map[string]ec2.Disk{"/dev/sda1": root},
			userData: "machines/web.ign",
		},
		"jobs": {
			Instance: ec2.Instance{
				Type:           "c6i.xlarge",
				Image:          c.ids["ubuntu"],
				Profile:        "worker",
				SecurityGroups: []string{c.ids["nodes"]},
				Spot:           true,
				Tags:           map[string]string{"Team": "data"},
			},
			perZone: map[string]int{"eu-west-1c": 1},
			disks: map[string]ec2.Disk{
				"/dev/sda1": root,
				"/dev/sdf":  {GiB: 200, Type: "gp3", Throughput: "250", Encrypted: true},
			},
			userData: "machines/jobs.yaml",
		},
	}
}

// The methods below return each kind of edit. An edit starts from what the one before it has left.

// newRenderer applies the same config with this checkout's renderer, which replaces no machine.
func (c *awsCluster) newRenderer() []poolEdit {
	return []poolEdit{
		{name: "the same config, with this version", before: func() { c.renderer = tools.Renderer(c.t) }},
	}
}

// endpointEdits follows docs/how-to/move-the-endpoint.md.
func (c *awsCluster) endpointEdits() []poolEdit {
	return []poolEdit{
		{
			name: "a new api.endpoint",
			config: []string{
				"endpoint: " + firstEndpoint + ", extraSANs: [" + secondEndpoint + "]",
				"endpoint: " + secondEndpoint + ", extraSANs: [" + firstEndpoint + "]",
			},
			replaces: []string{"web", "front", "jobs", "arm"},
			then: func() {
				tools.Check(c.t, c.sorted(secondEndpoint, "clusters", "{.spec.controlPlaneEndpoint.host}"))
			},
		},
		{
			name:   "the old endpoint is dropped, and switched off",
			config: []string{", extraSANs: [" + firstEndpoint + "]", ""},
			allow:  "api-endpoint",
			then:   c.stopFirstEndpoint,
		},
	}
}

// machineEdits change what a pool's machines are.
func (c *awsCluster) machineEdits() []poolEdit {
	web := c.pools["web"]
	jobs := c.pools["jobs"]
	return []poolEdit{
		{
			name:     "an instance type",
			config:   []string{"m6i.large", "r6i.large"},
			want:     func() { web.Type = "r6i.large" },
			replaces: []string{"web"},
		},
		{
			name:     "an image",
			config:   []string{"$ubuntu", "$nextUbuntu"},
			want:     func() { jobs.Image = c.ids["nextUbuntu"] },
			replaces: []string{"jobs"},
		},
		{
			name: "volumes",
			config: []string{
				"dataDisks: [{size: 200Gi, throughput: 250}]",
				"rootVolume: {size: 80Gi, iops: 4000, throughput: 500}\n      dataDisks: " +
					"[{size: 100Gi, iops: 5000}, " +
					"{device: /dev/xvdba, size: 1Ti, type: st1, encrypted: false}]",
			},
			want: func() {
				jobs.disks = map[string]ec2.Disk{
					"/dev/sda1":  {GiB: 80, Type: "gp3", IOPS: "4000", Throughput: "500", Encrypted: true},
					"/dev/sdf":   {GiB: 100, Type: "gp3", IOPS: "5000", Encrypted: true},
					"/dev/xvdba": {GiB: 1024, Type: "st1"},
				}
			},
			replaces: []string{"jobs"},
		},
		{
			name: "tags, security groups and the profile",
			config: []string{
				"tags: {Team: data}",
				`tags: {cost center: "0042", owner: a+b@example.com, empty: ""}` +
					"\n      securityGroups: [$nodes, $databases]\n      instanceProfile: batch",
			},
			want: func() {
				jobs.Tags = map[string]string{
					"team": "shop", "cost center": "0042", "owner": "a+b@example.com", "empty": "",
				}
				jobs.SecurityGroups = []string{c.ids["nodes"], c.ids["databases"]}
				jobs.Profile = "batch"
			},
			replaces: []string{"jobs"},
		},
	}
}

func (c *awsCluster) spotEdits() []poolEdit {
	jobs := c.pools["jobs"]
	return []poolEdit{
		{name: "EC2 takes a spot instance back", before: func() { c.evict("jobs") }},
		{
			name:     "a spot price",
			config:   []string{"spot: true", "spot: true\n      spotMaxPrice: \"0.05\""},
			want:     func() { jobs.MaxPrice = "0.05" },
			replaces: []string{"jobs"},
		},
		{
			name:   "from spot to on-demand",
			config: []string{"spot: true\n      spotMaxPrice: \"0.05\"", "spot: false"},
			want: func() {
				jobs.Spot = false
				jobs.MaxPrice = ""
			},
			replaces: []string{"jobs"},
		},
	}
}

// nodeEdits change what a pool's machines boot.
func (c *awsCluster) nodeEdits() []poolEdit {
	jobs := c.pools["jobs"]
	return []poolEdit{
		{name: "a new join token", config: []string{"os: ubuntu", "os: ubuntu\n    tokenGeneration: 1"}},
		{
			name:   "an overlay that needs no new machine",
			config: []string{"os: ubuntu", "os: ubuntu\n    overlays: [slow-drain]"},
			then: func() {
				eventually(c.t, patience, "the overlay has reached the Machine", func() error {
					return c.sorted("900", "machines", "{.spec.deletion.nodeDrainTimeoutSeconds}")
				})
			},
		},
		{
			name: "node settings",
			config: []string{
				"os: ubuntu",
				"os: ubuntu\n    labels: {tier: batch}\n    taints: [example.com/jobs:NoSchedule]\n" +
					"    kubelet: {maxPods: 50}",
			},
			replaces: []string{"jobs"},
		},
		{
			name:   "from cloud-init to Ignition",
			config: []string{"os: ubuntu", "os: flatcar", "$nextUbuntu", "$flatcar"},
			want: func() {
				jobs.Image = c.ids["flatcar"]
				jobs.userData = "machines/jobs.ign"
			},
			replaces: []string{"jobs"},
		},
		{
			name:     "a node config that outgrows user data",
			config:   []string{"os: flatcar", "os: flatcar\n    files: [{path: /etc/big, contents: {file: big}}]"},
			want:     func() { jobs.userData = "pointers/jobs.ign" },
			replaces: []string{"jobs"},
		},
		{
			name:     "a patch release of Kubernetes",
			config:   []string{"kubernetes: $kubernetes", "kubernetes: 1.34.4"},
			replaces: []string{"web", "jobs"},
		},
	}
}

// sizeEdits change how many machines there are.
func (c *awsCluster) sizeEdits() []poolEdit {
	web := c.pools["web"]
	jobs := c.pools["jobs"]
	return []poolEdit{
		{
			name:   "more replicas",
			config: []string{"replicas: 2", "replicas: 3"},
			want:   func() { web.perZone["eu-west-1a"] = 2 },
		},
		{
			name:     "a roll of all machines at once",
			config:   []string{"replicas: 3", "replicas: 3\n    maxSurge: 100%\n    aws: {instanceType: m6i.xlarge}"},
			want:     func() { web.Type = "m6i.xlarge" },
			replaces: []string{"web"},
			atOnce:   3,
		},
		{name: "maxSurge is dropped", config: []string{"\n    maxSurge: 100%", ""}},
		{
			name:   "from replicas to autoscale",
			config: []string{"replicas: 3", "autoscale: {min: 0, max: 6}"},
		},
		{
			name:   "from autoscale to fewer replicas",
			config: []string{"autoscale: {min: 0, max: 6}", "replicas: 2"},
			want:   func() { web.perZone["eu-west-1a"] = 1 },
		},
		{
			name: "new bounds, after the autoscaler has added a machine",
			before: func() {
				const deployment = "machinedeployment/lab-jobs-eu-west-1c"
				c.mustKubectl("scale", "-n", "render-pools", deployment, "--replicas=2")
			},
			config: []string{"min: 1, max: 3", "min: 0, max: 4"},
			want:   func() { jobs.perZone["eu-west-1c"] = 2 },
		},
	}
}

const armPool = `  - name: arm
    os: fedora-coreos
    arch: arm64
    zones: [eu-west-1b]
    aws: {image: $coreOS, instanceType: m7g.large}
`

// idlePool has no machine, since moto drops a volume's IOPS, and then refuses io1 and io2 for lack of them.
const idlePool = `  - name: idle
    autoscale: {min: 0, max: 2, cpus: 2, memory: 8Gi}
    zones: [eu-west-1a]
    aws:
      rootVolume: {type: io1, iops: 1000}
      dataDisks: [{size: 100Gi, type: io2, iops: 5000}]
`

// placeEdits change which zones and pools there are.
func (c *awsCluster) placeEdits() []poolEdit {
	web := c.pools["web"]
	return []poolEdit{
		{
			name:   "another zone",
			config: []string{"zones: [eu-west-1a, eu-west-1b]", "zones: [eu-west-1a, eu-west-1c]"},
			want:   func() { web.perZone = map[string]int{"eu-west-1a": 1, "eu-west-1c": 1} },
		},
		{
			name:   "a pool's name",
			config: []string{"name: web", "name: front"},
			want: func() {
				web.userData = "machines/front.ign"
				c.pools["front"] = web
				delete(c.pools, "web")
			},
		},
		{
			name:   "new pools",
			config: []string{"pools:\n", "pools:\n" + armPool + idlePool},
			want: func() {
				arm := *web
				arm.Type = "m7g.large"
				arm.Image = c.ids["coreOS"]
				arm.perZone = map[string]int{"eu-west-1b": 1}
				arm.userData = "machines/arm.ign"
				c.pools["arm"] = &arm
			},
		},
	}
}

// removals end with no pool, and so with no instance that someone would go on paying for.
func (c *awsCluster) removals() []poolEdit {
	return []poolEdit{
		{name: "a pool is removed", config: []string{armPool, ""}, want: func() { delete(c.pools, "arm") }},
		{
			name: "the last pools are removed",
			before: func() {
				text := rendered.Files(c.t, c.Output.Source)["cluster.yaml"]
				_, pools, _ := strings.Cut(text, "pools:")
				c.edit("cluster.yaml", "pools:"+pools, "")
			},
			allow: "prune-namespaces,prune-crds",
			want:  func() { clear(c.pools) },
			then: func() {
				eventually(c.t, patience, "no finalizer holds the pools' namespace", func() error {
					said, _ := c.kubectl("get", "namespace/render-pools", "-o", "jsonpath={.status.conditions}")
					return contains(said, "NotFound")
				})
			},
		},
	}
}

// handOver leaves a pool's instances as they are.
func (c *awsCluster) handOver() []poolEdit {
	return []poolEdit{
		{name: "a pool is handed over", config: []string{"name: web", "name: web\n    managedBy: external"}},
	}
}

// evict ends a pool's instances, and removes their Nodes as the cloud's controller manager then does.
func (c *awsCluster) evict(pool string) {
	for id, instance := range c.cloud.Running() {
		if groupOf(instance).pool == pool {
			c.cloud.Terminate(id)
			c.mustKubectl("delete", "node", id)
		}
	}
}

// incompressible returns more text than user data holds.
func incompressible() string {
	data := make([]byte, 20_000)
	_, _ = rand.Read(data) // it never fails
	return base64.StdEncoding.EncodeToString(data)
}
