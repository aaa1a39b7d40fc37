package e2e

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	auditPolicy = "/etc/kubernetes/pki/kube-apiserver/audit-policy.yaml"
	auditOff    = "controlPlane:\n"
	auditOn     = "controlPlane:\n  apiServer: {audit: {enabled: true}}\n"
)

// switchAuditInEitherOrder wants one control-plane node, where an API server that cannot start leaves no API.
func (c *cluster) switchAuditInEitherOrder() {
	m := c.cpNodes[0]

	c.Logf("audit on, apply first")
	c.edit("cluster.yaml", auditOff, auditOn)
	c.rerender()
	stopPolling := c.poll()
	c.want(c.apply(2), auditPolicy, "m0")
	stopPolling()
	c.wantNone(c.mustKubectl("get", "-n", "kube-system", "daemonset/kube-apiserver", "-o", "yaml"), auditPolicy)
	c.mustInstall(m)
	c.apply(0)
	c.awaitAuditing()

	c.Logf("audit off, install first")
	c.edit("cluster.yaml", auditOn, auditOff)
	c.rerender()
	c.mustInstall(m)
	c.cutPowerToControlPlane()
	m.Must("test", "-e", auditPolicy)
	c.apply(0)
	c.awaitPolicyRemoved()

	c.Logf("audit on, install first")
	c.edit("cluster.yaml", auditOff, auditOn)
	c.rerender()
	c.mustInstall(m)
	c.apply(0)
	c.awaitAuditing()

	c.Logf("audit off, apply first")
	c.edit("cluster.yaml", auditOn, auditOff)
	c.rerender()
	c.apply(0)
	m.Must("test", "-e", auditPolicy)
	c.mustInstall(m)
	c.awaitPolicyRemoved()
	c.cutPowerToControlPlane()
}

// awaitAuditing also waits for the known-good pod, so that two pods name the policy when it is turned off.
func (c *cluster) awaitAuditing() {
	c.t.Helper()
	m := c.cpNodes[0]
	eventually(c.t, patience, "the known-good API server names the audit policy", func() error {
		text, err := m.Run("cat", knownGood+"kube-apiserver.yaml")
		return errors.Join(err, contains(text, auditPolicy))
	})
	witness := fmt.Sprint("audited-", time.Now().UnixNano())
	c.mustKubectl("create", "configmap", witness)
	eventually(c.t, patience, "a request is in the audit log", func() error {
		_, err := m.Run("grep", "--quiet", witness, "/var/log/kubernetes/audit/audit.log")
		return err
	})
}

// awaitPolicyRemoved fails if a pod still names the policy once it has gone, be it on the node's disk or in the API.
func (c *cluster) awaitPolicyRemoved() {
	c.t.Helper()
	m := c.cpNodes[0]
	eventually(c.t, patience, "the audit policy is gone", func() error {
		_, err := m.Run("test", "!", "-e", auditPolicy)
		return err
	})
	files, _ := m.Run("grep", "--recursive", "--no-messages", "--files-with-matches", auditPolicy,
		"/etc/kubernetes/manifests", "/etc/render/bootstrap-pods", "/var/lib/render/known-good")
	if files != "" {
		c.t.Errorf("the audit policy is gone, and these name it: %s", strings.Fields(files))
	}
	c.wantNone(c.mustKubectl("get", "-n", "kube-system", "daemonsets,pods", "-o", "jsonpath={..command}"), auditPolicy)
}
