package kubetest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// resource is one served version of a kind.
type resource struct {
	schema.GroupVersionKind
	plural     string
	namespaced bool
	// hasStatus is true if the status is a subresource, which a write to the object itself leaves alone.
	hasStatus bool
	// openAPI is the schema of a custom resource.
	openAPI fields
}

func (r resource) key(namespace, name string) key {
	return key{r.groupResource(), namespace, name}
}

func (r resource) groupResource() schema.GroupResource {
	if r.Group == "events.k8s.io" { // two groups serve the same Events
		return schema.GroupResource{Resource: r.plural}
	}
	return schema.GroupResource{Group: r.Group, Resource: r.plural}
}

var (
	namespaces = schema.GroupResource{Resource: "namespaces"}
	crds       = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
)

var builtIn = slices.Concat(
	group("v1", "Namespace Node PersistentVolume",
		"ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount"),
	group("admissionregistration.k8s.io/v1", `MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
		MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
		ValidatingWebhookConfiguration`, ""),
	group("apiextensions.k8s.io/v1", "CustomResourceDefinition", ""),
	group("apiregistration.k8s.io/v1", "APIService", ""),
	group("apps/v1", "", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
	group("autoscaling/v2", "", "HorizontalPodAutoscaler"),
	group("autoscaling/v1", "", "HorizontalPodAutoscaler"),
	group("batch/v1", "", "CronJob Job"),
	group("certificates.k8s.io/v1", "CertificateSigningRequest", ""),
	group("coordination.k8s.io/v1", "", "Lease"),
	group("discovery.k8s.io/v1", "", "EndpointSlice"),
	group("events.k8s.io/v1", "", "Event"),
	group("flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration", ""),
	group("networking.k8s.io/v1", "IngressClass", "Ingress NetworkPolicy"),
	group("node.k8s.io/v1", "RuntimeClass", ""),
	group("policy/v1", "", "PodDisruptionBudget"),
	group("rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding", "Role RoleBinding"),
	group("scheduling.k8s.io/v1", "PriorityClass", ""),
	group("storage.k8s.io/v1", "CSIDriver CSINode StorageClass VolumeAttachment", ""),
)

// group returns the built-in kinds of one API version.
func group(apiVersion, clusterScoped, namespaced string) []resource {
	var resources []resource
	for kind := range strings.FieldsSeq(clusterScoped + " " + namespaced) {
		gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		resources = append(resources, resource{
			GroupVersionKind: gvk,
			plural:           plural.Resource,
			namespaced:       slices.Contains(strings.Fields(namespaced), kind),
			hasStatus:        true,
		})
	}
	return resources
}

// resources returns all that is served.
func (s *Server) resources() []resource {
	resources := slices.Clip(builtIn)
	for _, k := range s.keysOf(crds) {
		resources = append(resources, definedBy(s.objects[k].content)...)
	}
	return resources
}

// definedBy returns the versions that a CustomResourceDefinition serves.
func definedBy(crd fields) []resource {
	var resources []resource
	versions, _ := valueAt(crd, "spec.versions").([]any)
	for _, version := range versions {
		if valueAt(version, "served") != true {
			continue
		}
		openAPI, _ := valueAt(version, "schema.openAPIV3Schema").(fields)
		resources = append(resources, resource{
			GroupVersionKind: schema.GroupVersionKind{
				Group:   textAt(crd, "spec.group"),
				Version: textAt(version, "name"),
				Kind:    textAt(crd, "spec.names.kind"),
			},
			plural:     textAt(crd, "spec.names.plural"),
			namespaced: textAt(crd, "spec.scope") == "Namespaced",
			hasStatus:  valueAt(version, "subresources.status") != nil,
			openAPI:    openAPI,
		})
	}
	return resources
}

func (s *Server) findResource(matches func(resource) bool) (resource, bool) {
	if i := slices.IndexFunc(builtIn, matches); i >= 0 {
		return builtIn[i], true
	}
	resources := s.resources()
	if i := slices.IndexFunc(resources, matches); i >= 0 {
		return resources[i], true
	}
	return resource{}, false
}

// kindOf returns what a request is about, or false if nothing is served at its path.
func (s *Server) kindOf(r Request) (resource, bool) {
	kind, found := s.findResource(func(kind resource) bool {
		return kind.Group == r.Group && kind.Version == r.Version && kind.plural == r.Resource
	})
	allNamespaces := r.Namespace == "" && (r.Verb == List || r.Verb == Watch)
	inScope := allNamespaces || kind.namespaced == (r.Namespace != "")
	switch r.Subresource {
	case "":
	case "status":
		found = found && kind.hasStatus
	case "approval":
		found = found && kind.Kind == "CertificateSigningRequest"
	case "eviction":
		found = found && kind.Kind == "Pod" && r.Verb == Create
	default:
		found = false
	}
	return kind, found && inScope
}
