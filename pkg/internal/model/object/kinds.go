package object

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// builtIn has the Go type of each kind that Kubernetes serves, or nil for a kind
// whose fields go unchecked.
var builtIn = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		admissionregistrationv1.AddToScheme, appsv1.AddToScheme, autoscalingv1.AddToScheme,
		autoscalingv2.AddToScheme, batchv1.AddToScheme, certificatesv1.AddToScheme,
		coordinationv1.AddToScheme, corev1.AddToScheme, discoveryv1.AddToScheme,
		flowcontrolv1.AddToScheme, networkingv1.AddToScheme, nodev1.AddToScheme,
		policyv1.AddToScheme, rbacv1.AddToScheme, schedulingv1.AddToScheme, storagev1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(scheme))
	kinds := map[schema.GroupVersionKind]reflect.Type{}
	for _, gvk := range uncheckedKinds {
		kinds[gvk] = nil
	}
	for gvk, t := range scheme.AllKnownTypes() {
		if reflect.PointerTo(t).Implements(reflect.TypeFor[metav1.Object]()) { // not a list or options
			kinds[gvk] = t
		}
	}
	return kinds
})

// uncheckedKinds are served by Kubernetes, and have no Go type here.
var uncheckedKinds = []schema.GroupVersionKind{
	// Their types live in the servers' own modules.
	{Group: crdGroup, Version: "v1", Kind: crdKind},
	{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
	// Betas that a supported Kubernetes serves once --runtime-config asks for them.
	{Group: admissionregistrationv1.GroupName, Version: "v1beta1", Kind: "MutatingAdmissionPolicy"},
	{Group: admissionregistrationv1.GroupName, Version: "v1beta1", Kind: "MutatingAdmissionPolicyBinding"},
	{Group: certificatesv1.GroupName, Version: "v1beta1", Kind: "ClusterTrustBundle"},
	{Group: storagev1.GroupName, Version: "v1beta1", Kind: "VolumeAttributesClass"},
}

// clusterScoped lists the built-in kinds that have no namespace, which their Go types do not tell.
var clusterScoped = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "ComponentStatus", crdKind, "FlowSchema", "IPAddress", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
	"Namespace", "Node", "PersistentVolume", "PriorityClass", "PriorityLevelConfiguration", "RuntimeClass",
	"ServiceCIDR", "StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

const (
	crdGroup = "apiextensions.k8s.io"
	crdKind  = "CustomResourceDefinition"
)

func (o Object) isCRD() bool {
	id := o.ID()
	return id.Group == crdGroup && id.Kind == crdKind
}

// unserved says what is wrong with a kind that is not built in, or "" if it may be a custom one.
func unserved(gvk schema.GroupVersionKind) string {
	var kindsInGroup, versions []string
	for _, known := range KnownKinds() {
		if known.Group == gvk.Group {
			kindsInGroup = append(kindsInGroup, known.Kind)
		}
		// A stable version sorts before its alphas and betas.
		if known.Kind == gvk.Kind && (len(versions) == 0 || IsStable(known.Version)) {
			versions = append(versions, known.GroupVersion().String())
		}
	}
	// The group of a custom kind must have a dot, so "extensions" and "app" are not one.
	if len(kindsInGroup) == 0 && strings.Contains(gvk.Group, ".") {
		return ""
	}
	slices.Sort(kindsInGroup)
	slices.Sort(versions)
	if len(versions) > 0 {
		return fmt.Sprintf("Kubernetes does not serve %s in %s; use apiVersion %s",
			gvk.Kind, gvk.GroupVersion(), strings.Join(versions, " or "))
	}
	return fmt.Sprintf("Kubernetes has no kind %s in %s%s",
		gvk.Kind, gvk.GroupVersion(), diag.Suggest(gvk.Kind, kindsInGroup))
}
