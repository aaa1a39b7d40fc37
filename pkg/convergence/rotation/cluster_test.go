package rotation

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	recordPath      = kube.SystemConfigMaps + "/" + record.ConfigMapName
	rootCAPath      = kube.SystemConfigMaps + "/kube-root-ca.crt"
	aggregatedPath  = kube.SystemConfigMaps + "/extension-apiserver-authentication"
	dataSecretPath  = kube.SystemSecrets + "/data"
	tokenSecretPath = kube.SystemSecrets + "/token"
)

// pod reads its CAs and its token once, when it starts.
type pod struct {
	name, node string
	// isBare is true if no controller brings it back.
	isBare bool
	// replicaSet names its controller. Without one, it is of a DaemonSet on the host's network.
	replicaSet string
	// isProtected is true if the API refuses to evict it.
	isProtected    bool
	cas, kubeletCA []byte
	tokenKeyID     string
}

func inSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceSystem}
}

func (w *world) data(target string) map[string]string {
	return kubetest.Read[corev1.ConfigMap](w.site.API, target).Data
}

func (w *world) startCluster() {
	api := w.site.API
	api.Set(
		&corev1.ConfigMap{ObjectMeta: inSystem(path.Base(aggregatedPath))},
		&corev1.Secret{ObjectMeta: inSystem(path.Base(dataSecretPath))},
		&corev1.Secret{ObjectMeta: inSystem(path.Base(tokenSecretPath)), Type: corev1.SecretTypeServiceAccountToken},
		&appsv1.DaemonSet{ObjectMeta: inSystem("agent")},
	)
	w.storedBy = encryptionKeys(w.anyServer())[0]
	w.pods = map[string]*pod{}
	for _, name := range []string{"m0", "w0", "w1"} {
		w.pods["agent-"+name] = &pod{name: "agent-" + name, node: name}
	}
	w.applyObjects(w.output)
	api.Intercept(w.beforeRequest)
}

// beforeRequest counts each write as a change at which a deploy can be killed.
func (w *world) beforeRequest(r kubetest.Request) kubetest.Failure {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if r.Resource == "leases" && r.Namespace == metav1.NamespaceSystem && !w.hasNoLeader {
		w.site.API.RenewLease(r.Namespace, r.Name, time.Now())
	}
	if !r.Writes() && r.Name != "" { // so that an eviction sees its pod gone
		return kubetest.Failure{}
	}
	if !r.Writes() {
		w.runControllers()
		return kubetest.Failure{}
	}
	if r.Resource == "nodes" {
		return kubetest.Failure{}
	}
	if w.leaderStopsWith != "" && r.Name == w.leaderStopsWith {
		w.hasNoLeader = true
	}
	if p := w.pods[r.Name]; p != nil && p.isProtected {
		return kubetest.Failure{Err: apierrors.NewInternalError(errors.New("it has two disruption budgets"))}
	}
	if err := w.beforeChange(string(r.Verb) + " " + r.Path); err != nil {
		return kubetest.Failure{Err: err}
	}
	if r.Path == dataSecretPath {
		w.storedBy = encryptionKeys(w.anyServer())[0]
	}
	return kubetest.Failure{}
}

func (w *world) applier(output *apply.Assets) func(context.Context, *kube.Client, apply.Options) error {
	return func(_ context.Context, _ *kube.Client, options apply.Options) error {
		if options.Preflight {
			return nil
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if err := w.beforeChange("apply"); err != nil {
			return err
		}
		w.podsAreRestored = false
		w.applyObjects(output)
		w.checkTrust()
		return nil
	}
}

// applyObjects takes from an output the objects that have to do with keys.
func (w *world) applyObjects(output *apply.Assets) {
	kept := map[string]string{record.BootstrappedKey: "true"}
	if progress, isStored := w.data(recordPath)[record.RotationKey]; isStored {
		kept[record.RotationKey] = progress
	}
	w.site.SetRecord(output, kept)
	w.joinTokens = nil
	for _, o := range output.Objects[asset.Manifests] {
		content := o.Unstructured()
		if strings.HasPrefix(o.ID().Name, "bootstrap-token-") {
			id := object.TextAt(content.Object, "stringData", "token-id")
			w.joinTokens = append(w.joinTokens, id+"."+object.TextAt(content.Object, "stringData", "token-secret"))
		}
		if o.ID().Kind == "DaemonSet" && o.ID().Name == staticpod.ControllerManager {
			text, err := o.YAML()
			w.check(err)
			w.publishesChain = strings.Contains(string(text), secrets.CAChain)
		}
	}
	w.runControllers()
}

// runControllers does what a controller-manager and the kubelets would by now.
func (w *world) runControllers() {
	api := w.site.API
	leader := w.anyServer()
	// A file that the config has lost stays until no pod names it.
	if chain := leader.key(pki.ControllerManager, secrets.CAChain); chain != nil {
		w.lastChain = chain
	}
	cas := leader.key(pki.ControllerManager, pki.KubernetesCA.Cert())
	if w.publishesChain {
		cas = w.lastChain
	}
	api.Set(&corev1.ConfigMap{
		ObjectMeta: inSystem(path.Base(rootCAPath)),
		Data:       map[string]string{corev1.ServiceAccountRootCAKey: string(cas)},
	})
	if token := kubetest.Read[corev1.Secret](api, tokenSecretPath); token.Data[corev1.ServiceAccountTokenKey] == nil {
		header := fmt.Appendf(nil, `{"kid": %q}`, w.signerKeyID(leader))
		token.Data = map[string][]byte{corev1.ServiceAccountTokenKey: base64.RawURLEncoding.AppendEncode(nil, header)}
		api.Set(&token)
	}
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		if !api.Has(podPath(name)) {
			w.startPod(w.pods[name])
		}
	}
}

func podPath(name string) string { return kube.PodsIn(metav1.NamespaceSystem) + "/" + name }

func (w *world) startPod(p *pod) {
	p.cas = []byte(w.data(rootCAPath)[corev1.ServiceAccountRootCAKey])
	p.kubeletCA = []byte(w.data(recordPath)[pki.KubeletCA.Cert()])
	p.tokenKeyID = w.signerKeyID(w.anyServer())
	configMap := func(name string) corev1.VolumeProjection {
		source := &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
		return corev1.VolumeProjection{ConfigMap: source}
	}
	sources := []corev1.VolumeProjection{
		configMap(path.Base(rootCAPath)),
		configMap(record.ConfigMapName),
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{}},
	}
	created := &corev1.Pod{ObjectMeta: inSystem(p.name)}
	w.podsStarted++
	created.UID = types.UID(fmt.Sprint(w.podsStarted))
	created.CreationTimestamp = metav1.NewTime(time.Unix(int64(w.podsStarted), 0))
	if !p.isBare {
		created.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", UID: "agent", Controller: new(true)},
		}
	}
	created.Spec.HostNetwork = p.replicaSet == ""
	if p.replicaSet != "" {
		owner := &created.OwnerReferences[0]
		owner.Kind = "ReplicaSet"
		owner.Name = p.replicaSet
		owner.UID = types.UID(p.replicaSet)
	}
	created.Spec.NodeName = p.node
	created.Spec.Volumes = []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}},
	}
	created.Status.Phase = corev1.PodRunning
	created.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	w.site.API.Set(created)
}

// signerKeyID names the key with which a node signs tokens, as a token's header does.
func (w *world) signerKeyID(h *host) string {
	key, err := pki.ParseKey(h.key(pki.APIServer, secrets.ServiceAccountKey))
	w.check(err)
	public, err := pki.EncodePublicKey(key)
	w.check(err)
	return keyIDs(public)[0]
}
