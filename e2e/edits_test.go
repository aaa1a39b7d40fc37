package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
)

// brokenAddon never becomes ready: its program exits, and nothing defines the kind Gadget.
const brokenAddon = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gadgets, namespace: hello}
spec:
  selector: {matchLabels: {app: gadgets}}
  template:
    metadata: {labels: {app: gadgets}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      terminationGracePeriodSeconds: 1
      containers:
        - {name: operator, image: "` + lab.Busybox + `", command: [busybox, sleep, for-ever]}
---
{apiVersion: example.com/v1, kind: Gadget, metadata: {name: first, namespace: hello}, spec: {size: 1}}
`

// deadWebhook has no server, and so keeps every Gadget out.
const deadWebhook = `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gadgets}
webhooks:
  - name: gadgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: gadgets, namespace: hello}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [gadgets], operations: [CREATE, UPDATE]}]
`

const gadgetCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}}}
`

const objectsToEdit = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gadget-reader, namespace: hello}
rules: [{apiGroups: [example.com], resources: [gadgets], verbs: [get]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: hello}
spec:
  template:
    spec:
      restartPolicy: Never
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - {name: migrate, image: "` + lab.Busybox + `", command: [busybox, echo, first migration]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: bystander, namespace: hello}, data: {state: before}}
`

func TestOrdinaryEdits(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1, files: func() map[string]string {
		return map[string]string{"hello.yaml": fmt.Sprintf(workload, "m0") + brokenAddon + deadWebhook + objectsToEdit}
	}})
	if c == nil {
		return
	}
	c.powerOn()
	c.fixBrokenAddon()
	c.removeStrayNamespace()
	c.addFieldToCRD()
	c.changeJob()
	c.switchAuditInEitherOrder()

	// The first node has rebooted since the add-on was fixed.
	c.wantField("infinity", "deployment/gadgets", "{..command[2]}")
	if changes := c.apply(0, "--dry-run"); changes != "" {
		t.Error("another apply would change the cluster")
	}
}

// field returns part of an object that is in the namespace hello, or in none.
func (c *cluster) field(object, jsonPath string) string {
	c.t.Helper()
	return c.mustKubectl("get", "-n", "hello", object, "-o", "jsonpath="+jsonPath)
}

func (c *cluster) wantField(want, object, jsonPath string) {
	c.t.Helper()
	if got := c.field(object, jsonPath); got != want {
		c.t.Errorf("%s of %s is %q, want %q", jsonPath, object, got, want)
	}
}

const uid = "{.metadata.uid}"

func (c *cluster) fixBrokenAddon() {
	eventually(c.t, patience, "the bootstrap has got as far as the add-ons", func() error {
		return contains(bootstrapLog(c.cpNodes[0]), "step 7 of")
	})
	eventually(c.t, patience, "it names the object that the API does not take", func() error {
		return contains(bootstrapLog(c.cpNodes[0]), "Gadget hello/first")
	})
	c.edit("hello.yaml", "for-ever", "infinity", deadWebhook, gadgetCRD)
	c.rerender()
	c.apply(0)
	c.awaitWorking()
	c.reportHandOver()
	// The bootstrap had the broken output, and must not have gone on with it.
	c.wantField("infinity 1", "deployment/gadgets", "{..command[2]} {.status.availableReplicas}")
	c.wantField("1", "gadget/first", "{.spec.size}")
	if changes := c.apply(0, "--dry-run"); changes != "" {
		c.t.Error("the cluster is not at the fixed output")
	}
}

func (c *cluster) removeStrayNamespace() {
	const role = "clusterrole/gadget-reader"
	before := c.field(role, uid)
	c.edit("hello.yaml", "{name: gadget-reader, namespace: hello}", "{name: gadget-reader}")
	c.rerender()
	c.wantNone(c.apply(0), "prune ")
	c.wantField(before, role, uid)
}

func (c *cluster) addFieldToCRD() {
	c.edit("hello.yaml",
		"size: {type: integer}", "size: {type: integer}, colour: {type: string}",
		"{size: 1}", "{size: 1, colour: green}")
	c.rerender()
	c.want(c.apply(0, "--dry-run"), "change Gadget hello/first")
	c.apply(0)
	c.wantField("green", "gadget/first", "{.spec.colour}")
}

func (c *cluster) changeJob() {
	const job = "job/migrate"
	awaitLog := func(text string) {
		eventually(c.t, patience, "the Job has run its "+text, func() error {
			return c.expect(text, "logs", "-n", "hello", "-l", "job-name=migrate")
		})
	}
	awaitLog("first migration")
	before := c.field(job, uid)
	c.edit("hello.yaml", "first migration", "second migration", "state: before", "state: after")
	c.rerender()
	c.want(c.apply(2), "Job hello/migrate", "--allow recreate")
	c.wantField(before, job, uid)
	c.wantField("after", "configmap/bystander", "{.data.state}")

	c.apply(0, "--allow", "recreate")
	awaitLog("second migration")
	eventually(c.t, time.Minute, "the pod of the old Job is gone", func() error {
		pods, err := c.kubectl("get", "pods", "-n", "hello", "-l", "controller-uid="+before, "-o", "name")
		if err == nil && pods != "" {
			return fmt.Errorf("%s is there", pods)
		}
		return err
	})
	recreated := c.field(job, uid)
	c.apply(0, "--allow", "recreate")
	c.wantField(recreated, job, uid)
}
