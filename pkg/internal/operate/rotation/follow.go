package rotation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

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
		if err := v.checkPodsCAs(ctx); err != nil {
			return err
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

// checkPodsCAs returns nil once the pods of every namespace get each CA that is trusted.
func (v View) checkPodsCAs(ctx context.Context) error {
	stage := v.Progress[record.CARoot].Stage
	if !stage.Rotating() {
		return nil
	}
	query := url.Values{"fieldSelector": {"metadata.name=" + rootCAConfigMap}}
	configMaps, err := kube.List[corev1.ConfigMap](ctx, v.Cluster.API, "/api/v1/configmaps?"+query.Encode())
	for _, configMap := range configMaps {
		bundle := []byte(configMap.Data[corev1.ServiceAccountRootCAKey])
		if pki.Version(bundle, stage.Signer) == nil || pki.Version(bundle, stage.Other) == nil {
			return fmt.Errorf("the ConfigMap %s/%s does not have both CAs yet; "+
				"if you give the controller-manager a --root-ca-file of your own, that needs them", configMap.Namespace,
				configMap.Name)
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
