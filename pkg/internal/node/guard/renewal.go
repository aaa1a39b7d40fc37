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

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/renew"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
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
func (r *renewer) renew(ctx context.Context) (*record.Record, error) {
	var rec *record.Record
	text, _ := os.ReadFile(paths.LastRecord) // missing until the API has answered
	if saved, err := record.Parse(map[string]string{record.DataKey: string(text)}); err == nil {
		rec = &saved
	}
	renewals, err := r.node.Leaves(rec, time.Now())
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
	return rec, err
}

// hurry restarts a client that would otherwise outstay its old certificate. The API server and etcd read theirs anew by themselves.
func (r *renewer) hurry(ctx context.Context, holder pki.Holder) error {
	switch holder {
	case pki.Kubelet:
		return exec.CommandContext(ctx, "systemctl", "try-restart", "--no-block", "kubelet.service").Run()
	case pki.ControllerManager, pki.Scheduler:
		flag := []byte("\x00--kubeconfig=" + path.Join(paths.Keys, string(holder), "kubeconfig") + "\x00")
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
	configMap, fetchErr := kube.Get[corev1.ConfigMap](fetch, api, kube.SystemConfigMaps+"/"+record.ConfigMapName)
	if fetchErr == nil {
		_, fetchErr = record.Parse(configMap.Data)
	}
	if saved, _ := os.ReadFile(paths.LastRecord); fetchErr == nil && string(saved) != configMap.Data[record.DataKey] {
		fetchErr = durable.WriteFile(paths.LastRecord, []byte(configMap.Data[record.DataKey]), 0o644)
	}
	rec, err := r.renew(ctx)
	if err = errors.Join(fetchErr, err); err != nil || rec == nil {
		return err
	}
	return describeNode(ctx, api, r.node.Name, rec.CertificateDigest())
}

// describeNode also gives this node the role label, which a kubelet may not give itself.
func describeNode(ctx context.Context, api *kube.Client, name, certified string) error {
	self := kube.Nodes + "/" + name
	node, err := kube.Get[corev1.Node](ctx, api, self)
	if _, labelled := node.Labels[record.ControlPlaneRole]; err != nil || labelled && node.Annotations[record.CertifiedAnnotation] == certified {
		return err
	}
	type texts = map[string]string
	return kube.Merge(ctx, api, self, map[string]map[string]texts{"metadata": {
		"labels": {record.ControlPlaneRole: ""}, "annotations": {record.CertifiedAnnotation: certified},
	}})
}
