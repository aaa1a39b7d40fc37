package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// restartLock lets one node at a time restart programs. Its value is the holder's name and then those programs,
// as in "cp-1 etcd kube-apiserver", so a guard that is killed finds out what it was waiting for.
//
// It never expires, or a file that breaks a program would reach every node in the end.
// It is taken only from a node that has left the cluster.
type restartLock struct {
	shared controlplane.SharedValue
	node   string
}

// heldError is an answer, as opposed to a failure to get one.
type heldError struct{ holder string }

func (e heldError) Error() string {
	return fmt.Sprintf("restarts wait until those on %s have succeeded; its guard's log says what is missing", e.holder)
}

// hold is the lock's value. It has no holder if the lock is free.
type hold struct {
	holder   string
	programs []string
	version  string
}

func (l restartLock) read(ctx context.Context) (hold, error) {
	value, version, err := l.shared.Load(ctx)
	holder, programs, _ := strings.Cut(value, " ")
	return hold{holder: holder, programs: strings.Fields(programs), version: version}, err
}

// acquire adds to the programs if this node has the lock already.
func (l restartLock) acquire(ctx context.Context, programs []string) error {
	found, err := l.read(ctx)
	if err != nil {
		return err
	}
	switch found.holder {
	case "":
	case l.node:
		programs = slices.Concat(programs, found.programs)
	default:
		present, err := l.shared.SharedWith(ctx, found.holder)
		if err != nil {
			return err
		}
		if present {
			return heldError{found.holder}
		}
	}
	programs = slices.Compact(slices.Sorted(slices.Values(programs)))
	return l.shared.Swap(ctx, found.version, l.node+" "+strings.Join(programs, " "))
}

func (l restartLock) release(ctx context.Context, own hold) error {
	return l.shared.Swap(ctx, own.version, "")
}

// restartLockKey is in the ConfigMap that guards could write to in every release, since an install precedes its apply.
const restartLockKey = "restarting"

// configMapValue is the value that control-plane nodes share.
type configMapValue struct{ api *kube.Client }

func (v configMapValue) Load(ctx context.Context) (value, version string, err error) {
	configMap, err := kube.Get[corev1.ConfigMap](ctx, v.api, kube.SystemConfigMaps+"/"+knownGoodConfigMap)
	return configMap.Data[restartLockKey], configMap.ResourceVersion, err
}

func (v configMapValue) Swap(ctx context.Context, version, value string) error {
	patch := corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: version},
		Data:       map[string]string{restartLockKey: value},
	}
	return kube.Merge(ctx, v.api, kube.SystemConfigMaps+"/"+knownGoodConfigMap, patch)
}

func (v configMapValue) SharedWith(ctx context.Context, node string) (bool, error) {
	data, err := v.api.RecordData(ctx)
	if err != nil {
		return false, err
	}
	rec, err := record.Parse(data)
	return record.HasNode(rec.ControlPlaneNodes, node), err
}
