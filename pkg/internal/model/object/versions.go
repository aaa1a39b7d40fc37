package object

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Minors are the minors of Kubernetes that have a kind in some version. Zero leaves an end open.
type Minors struct{ First, Last int }

// Has reports whether a minor is one of them.
func (m Minors) Has(minor int) bool { return minor >= m.First && (m.Last == 0 || minor <= m.Last) }

type limitedKind struct {
	scope  scope
	minors Minors
}

// limitedKinds has every alpha and beta of a supported Kubernetes, and the stable kinds that some of them lack or
// that builtIn has no type for. It follows api/discovery/aggregated_v2.json in each release's source.
var limitedKinds = func() map[schema.GroupVersionKind]limitedKind {
	mutating := []string{"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}
	validating := []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
	devices := []string{"DeviceClass", "ResourceSlice"}
	claims := []string{"ResourceClaim", "ResourceClaimTemplate"}
	kinds := map[schema.GroupVersionKind]limitedKind{}
	type versions = map[string]Minors
	add := func(group string, kindScope scope, byVersion versions, names ...string) {
		for version, minors := range byVersion {
			for _, name := range names {
				gvk := schema.GroupVersionKind{Group: group + ".k8s.io", Version: version, Kind: name}
				kinds[gvk] = limitedKind{kindScope, minors}
			}
		}
	}
	add("admissionregistration", clusterWide, versions{"v1alpha1": {}, "v1beta1": {34, 0}, "v1": {36, 0}}, mutating...)
	add("admissionregistration", clusterWide, versions{"v1beta1": {0, 33}}, validating...)
	add("certificates", clusterWide, versions{"v1alpha1": {0, 36}, "v1beta1": {}, "v1": {37, 0}}, "ClusterTrustBundle")
	add("certificates", namespaced, versions{"v1alpha1": {34, 34}, "v1beta1": {35, 0}, "v1": {37, 0}},
		"PodCertificateRequest")
	add("coordination", namespaced, versions{"v1alpha2": {}, "v1beta1": {}}, "LeaseCandidate")
	add("events", namespaced, versions{"v1": {}}, "Event")
	add("internal.apiserver", clusterWide, versions{"v1alpha1": {}}, "StorageVersion")
	add("lifecycle", namespaced, versions{"v1alpha1": {37, 0}}, "Eviction", "EvictionRequest")
	add("networking", clusterWide, versions{"v1beta1": {0, 36}}, "IPAddress", "ServiceCIDR")
	allocation := versions{"v1alpha3": {0, 33}, "v1beta1": {}, "v1beta2": {}, "v1": {34, 0}}
	add("resource", clusterWide, allocation, devices...)
	add("resource", namespaced, allocation, claims...)
	add("resource", clusterWide, versions{"v1alpha3": {}, "v1beta2": {36, 0}, "v1": {37, 0}}, "DeviceTaintRule")
	add("resource", clusterWide, versions{"v1alpha3": {36, 0}}, "ResourcePoolStatusRequest")
	add("scheduling", namespaced, versions{"v1alpha1": {35, 35}}, "Workload")
	add("scheduling", namespaced, versions{"v1alpha2": {36, 36}, "v1alpha3": {37, 0}, "v1beta1": {37, 0}},
		"PodGroup", "Workload")
	add("scheduling", namespaced, versions{"v1alpha3": {37, 0}}, "CompositePodGroup")
	add("storage", clusterWide, versions{"v1alpha1": {0, 34}, "v1beta1": {0, 36}, "v1": {34, 0}},
		"VolumeAttributesClass")
	add("storagemigration", clusterWide, versions{"v1alpha1": {0, 34}, "v1beta1": {35, 0}, "v1": {37, 0}},
		"StorageVersionMigration")
	return kinds
}()

// MinorsWith returns the minors that have a kind in this version, and false if it is not one of Kubernetes' own.
func MinorsWith(gvk schema.GroupVersionKind) (Minors, bool) {
	if kind, isLimited := limitedKinds[gvk]; isLimited {
		return kind.minors, true
	}
	_, isBuiltIn := builtIn()[gvk]
	return Minors{}, isBuiltIn
}

// IsStable reports whether a version, such as v1, is neither an alpha nor a beta.
func IsStable(version string) bool {
	return !strings.Contains(version, "alpha") && !strings.Contains(version, "beta")
}

// KnownKinds returns Kubernetes' own kinds, in each version that a supported minor has, in order.
var KnownKinds = sync.OnceValue(func() []schema.GroupVersionKind {
	kinds := slices.AppendSeq(slices.Collect(maps.Keys(builtIn())), maps.Keys(limitedKinds))
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Kind, b.Kind))
	})
	return slices.Compact(kinds)
})
