package rotation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Follow brings along those objects of a root that no output has. Every control-plane node has to be at the stage.
// Call it until it returns nil.
func (v View) Follow(ctx context.Context, root record.Root) error {
	switch root {
	case record.CARoot:
		if stage := v.Progress[root].Stage; stage.Rotating() {
			if err := v.checkPodsCAs(ctx, stage.Signer, stage.Other); err != nil {
				return err
			}
		}
		if pending, err := v.metricsServerDependents(ctx, root); len(pending) > 0 || err != nil {
			return cmp.Or(err, errors.New("metrics-server has no new certificate yet"))
		}
		return v.forgetDropped(ctx, pki.KubernetesCA, "client-ca-file")
	case record.FrontProxyCARoot:
		return v.forgetDropped(ctx, pki.FrontProxyCA, "requestheader-client-ca-file")
	case record.ServiceAccountRoot:
		return v.reissueTokens(ctx)
	}
	return nil
}

// Followed returns a root's progress once Follow is done. From now on, each new pod gets what it needs.
func (v View) Followed(ctx context.Context, root record.Root) (change.RootProgress, error) {
	progress := v.Progress[root]
	progress.Owed = false
	if progress.OldPods != nil {
		return progress, nil
	}
	newest, err := v.newestPod(ctx)
	progress.OldPods = &newest
	return progress, err
}

// FollowRestore is for restored objects, and comes before any apply, which would wait for pods that cannot work.
// Once it returns no error, a new pod gets what it needs. The result is for PodsUpTo, and stands for the others.
func (v View) FollowRestore(ctx context.Context, roots []record.Root) (map[record.Root]time.Time, error) {
	var failures error
	for _, root := range roots {
		switch progress := v.Progress[root]; root {
		case record.CARoot:
			failures = errors.Join(failures, v.checkPodsCAs(ctx, progress.Stage.Like(progress.From).Signer))
		case record.KubeletCARoot:
			name := pki.KubeletCA.Cert()
			bundle := map[string]string{name: string(v.trusted(name))}
			failures = errors.Join(failures, v.Cluster.API.SetData(ctx, record.ConfigMapName, bundle))
		case record.ServiceAccountRoot:
			failures = errors.Join(failures, v.reissueTokens(ctx))
		}
	}
	created, err := v.newestPod(ctx)
	newest := map[record.Root]time.Time{}
	for _, root := range roots {
		newest[root] = created
	}
	return newest, errors.Join(failures, err)
}

// checkPodsCAs returns nil once the pods of every namespace get these versions of the CA.
func (v View) checkPodsCAs(ctx context.Context, ids ...string) error {
	collection := kube.WithField("/api/v1/configmaps", "metadata.name", rootCAConfigMap)
	configMaps, err := kube.List[corev1.ConfigMap](ctx, v.Cluster.API, collection)
	for _, configMap := range configMaps {
		bundle := []byte(configMap.Data[corev1.ServiceAccountRootCAKey])
		if slices.ContainsFunc(ids, func(id string) bool { return pki.Version(bundle, id) == nil }) {
			return fmt.Errorf("the ConfigMap %s/%s still lacks a CA; if you give the controller-manager "+
				"a --root-ca-file of your own, put it there", configMap.Namespace, configMap.Name)
		}
	}
	return err
}

// aggregatedTrust tells aggregated API servers whom to trust. The API servers add to it, and take out only what has
// expired. They add again whatever else they still trust.
const aggregatedTrust = "extension-apiserver-authentication"

func (v View) forgetDropped(ctx context.Context, ca pki.Authority, key string) error {
	progress := v.Progress[ca.Root()]
	if !change.Loses(progress.From, progress.Stage) {
		return nil
	}
	return v.Cluster.API.SetData(ctx, aggregatedTrust, map[string]string{key: string(v.trusted(ca.Cert()))})
}
