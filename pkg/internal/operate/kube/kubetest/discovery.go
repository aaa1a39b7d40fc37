package kubetest

import (
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

var errNoSuchPath = apierrors.NewGenericServerResponse(
	http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)

// discover answers /api/v1, /apis/GROUP and /apis/GROUP/VERSION.
func (s *Server) discover(r Request) response {
	resources := slices.DeleteFunc(slices.Clone(s.resources()), func(kind resource) bool {
		return kind.Group != r.Group || (r.Version != "" && kind.Version != r.Version)
	})
	switch {
	case len(resources) == 0 || r.Group+r.Version == "":
		return errorResponse(errNoSuchPath)
	case r.Version == "":
		return jsonResponse(http.StatusOK, describeGroup(resources))
	}
	list := metav1.APIResourceList{GroupVersion: resources[0].GroupVersion().String()}
	for _, kind := range resources {
		described := metav1.APIResource{Name: kind.plural, Kind: kind.Kind, Namespaced: kind.namespaced}
		list.APIResources = append(list.APIResources, described)
		if kind.groupResource() == pods {
			list.APIResources = append(list.APIResources, evictions)
		}
		if kind.hasStatus {
			described.Name += "/status"
			list.APIResources = append(list.APIResources, described)
		}
	}
	return jsonResponse(http.StatusOK, list)
}

// describeGroup prefers the most stable version, and among those the newest.
func describeGroup(resources []resource) metav1.APIGroup {
	var versions []metav1.GroupVersionForDiscovery
	for _, kind := range resources {
		served := metav1.GroupVersionForDiscovery{GroupVersion: kind.GroupVersion().String(), Version: kind.Version}
		versions = append(versions, served)
	}
	slices.SortFunc(versions, func(a, b metav1.GroupVersionForDiscovery) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	return metav1.APIGroup{Name: resources[0].Group, Versions: slices.Compact(versions), PreferredVersion: versions[0]}
}
