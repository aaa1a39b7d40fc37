package guard

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/durable"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/kube"
	"github.com/renderer/renderer/pkg/internal/pki"
	"github.com/renderer/renderer/pkg/internal/progress"
	"github.com/renderer/renderer/pkg/internal/renew"
)

// renewer keeps this node's certificates valid, and true to the last record that it saw.
type renewer struct {
	node renew.Node
	log  progress.Log
	// reconnect is called when the guard's own connections have a certificate that is on its way out.
	reconnect func()
}

// clientReload is how long a program of Kubernetes may keep a connection after its certificate's file has changed.
const clientReload = 6 * time.Minute

// renew returns the record that the certificates now follow, or nil if there is none yet.
func (r *renewer) renew(ctx context.Context) (*cluster.Record, error) {
	var record *cluster.Record
	text, _ := os.ReadFile(host.LastRecord) // missing until the API has answered
	if saved, err := cluster.ParseRecord(map[string]string{cluster.RecordKey: string(text)}); err == nil {
		record = &saved
	}
	renewals, err := r.node.Leaves(record, time.Now())
	for _, renewal := range renewals {
		r.log("reissued %s.crt: %s", renewal.Name, renewal.Reason)
		if renewal.Left < clientReload {
			err = errors.Join(err, r.hurry(ctx, renewal.Holder))
		}
	}
	for _, renewal := range renewals {
		if renewal.Left < clientReload && (renewal.Holder == pki.Guard || renewal.Holder == pki.Kubelet) {
			r.reconnect()
		}
	}
	return record, err
}

// hurry restarts a client that would otherwise outstay its old certificate. The API server and etcd read theirs anew by themselves.
func (r *renewer) hurry(ctx context.Context, holder pki.Holder) error {
	switch holder {
	case pki.Kubelet:
		return exec.CommandContext(ctx, "systemctl", "try-restart", "--no-block", "kubelet.service").Run()
	case pki.ControllerManager, pki.Scheduler:
		flag := []byte("\x00--kubeconfig=" + path.Join(host.Keys, string(holder), "kubeconfig") + "\x00")
		processes, _ := filepath.Glob("/proc/[0-9]*/cmdline") // the pattern is well formed
		for _, name := range processes {
			if line, _ := os.ReadFile(name); bytes.HasPrefix(line, []byte(holder)) && bytes.Contains(line, flag) {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
				_ = syscall.Kill(pid, syscall.SIGTERM) // fails only if it has ended
			}
		}
	}
	return nil
}

// follow saves the cluster's record, renews by it, and tells `render apply` so.
func (r *renewer) follow(ctx context.Context, api *kube.Client) error {
	fetch, cancel := context.WithTimeout(ctx, 2*time.Second) // an API that hangs must not hold up a renewal
	defer cancel()
	configMap, fetchErr := kube.Get[corev1.ConfigMap](fetch, api, kube.SystemConfigMaps+"/"+cluster.RecordName)
	if fetchErr == nil {
		_, fetchErr = cluster.ParseRecord(configMap.Data)
	}
	if saved, _ := os.ReadFile(host.LastRecord); fetchErr == nil && string(saved) != configMap.Data[cluster.RecordKey] {
		fetchErr = durable.WriteFile(host.LastRecord, []byte(configMap.Data[cluster.RecordKey]), 0o644)
	}
	record, err := r.renew(ctx)
	if err = errors.Join(fetchErr, err); err != nil || record == nil {
		return err
	}
	return describeNode(ctx, api, r.node.Name, record.CertificateDigest())
}

// describeNode also gives this node the role label, which a kubelet may not give itself.
func describeNode(ctx context.Context, api *kube.Client, name, certified string) error {
	self := kube.Nodes + "/" + name
	node, err := kube.Get[corev1.Node](ctx, api, self)
	if _, labelled := node.Labels[config.MasterRole]; err != nil || labelled && node.Annotations[cluster.CertifiedAnnotation] == certified {
		return err
	}
	type texts = map[string]string
	return kube.Merge(ctx, api, self, map[string]map[string]texts{"metadata": {
		"labels": {config.MasterRole: ""}, "annotations": {cluster.CertifiedAnnotation: certified},
	}})
}
