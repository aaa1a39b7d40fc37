package apply

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// adminBinding names the one generation of auth/kubeconfig that is good.
var adminBinding = object.ID{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding", Name: "render:admin"}

func isOwnCredential(id object.ID) bool {
	inSystemSecrets := id.Group == "" && id.Kind == "Secret" && id.Namespace == metav1.NamespaceSystem
	return id == adminBinding || inSystemSecrets && strings.HasPrefix(id.Name, "bootstrap-token-")
}

// revokeTokens replaces join tokens and the admin before anything else, so that no rollout can hold that up.
func (r *run) revokeTokens(ctx context.Context) error {
	credentials := r.newBatch("the new credentials", r.Assets.Objects[asset.Manifests])
	credentials.leaveOut(func(o object.Object) bool {
		return !isOwnCredential(o.ID()) || r.previews[o.ID()].Action == kube.Unchanged
	})
	if err := r.applyBatch(ctx, credentials); err != nil {
		return err
	}
	return r.pruneEarly(ctx, isOwnCredential, func(*unstructured.Unstructured) bool { return true })
}

// revokeAccess prunes service accounts' tokens, and the bindings of people, as soon as all that may replace them
// is in. A service account's binding stays until the rollouts are over, since the earlier pods may need it.
func (r *run) revokeAccess(ctx context.Context) error {
	mayGrant := func(id object.ID) bool {
		return id.Kind == "Secret" || id.Group == rbacv1.GroupName && strings.HasSuffix(id.Kind, "Binding")
	}
	return r.pruneEarly(ctx, mayGrant, func(live *unstructured.Unstructured) bool {
		if live.GetKind() == "Secret" {
			return object.TextAt(live.Object, "type") == string(corev1.SecretTypeServiceAccountToken)
		}
		subjects, _, _ := unstructured.NestedSlice(live.Object, "subjects")
		return !slices.ContainsFunc(subjects, func(subject any) bool {
			return object.TextAt(subject, "kind") == rbacv1.ServiceAccountKind
		})
	})
}
