package object

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The built-in kinds by the names that they take. Others, such as roles, may have almost any name.
var (
	namedByLabel     = []string{"Namespace", "Service", "StatefulSet"}
	namedBySubdomain = []string{
		"ConfigMap", "CronJob", crdKind, "DaemonSet", "Deployment", "EndpointSlice", "Endpoints",
		"HorizontalPodAutoscaler", "Ingress", "IngressClass", "Job", "Lease", "LimitRange",
		"MutatingWebhookConfiguration", "NetworkPolicy", "PersistentVolume", "PersistentVolumeClaim", "Pod",
		"PriorityClass", "ReplicaSet", "ReplicationController", "ResourceQuota", "RuntimeClass", "Secret",
		"ServiceAccount", "StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration",
	}
)

// maxCronJobName leaves room for the time that is added to make the names of its Jobs.
const maxCronJobName = 52

// checkMetadata checks what every object has. The scope is empty for a kind of which nothing is known.
func (f *Findings) checkMetadata(kindScope scope) {
	at := field.NewPath("metadata")
	id := f.ID()
	f.invalid(at.Child("name"), id.Name, f.nameProblems(kindScope))
	if kindScope == namespaced && id.Namespace != "" {
		f.invalid(at.Child("namespace"), id.Namespace, apivalidation.ValidateNamespaceName(id.Namespace, false))
	}
	f.checkLabelsAndAnnotations("metadata")
	if f.Value("metadata", "finalizers") == nil && f.Value("metadata", "ownerReferences") == nil {
		return
	}
	if meta, ok := Part[metav1.ObjectMeta](f.Object, "metadata"); ok {
		f.Add(apivalidation.ValidateFinalizers(meta.Finalizers, at.Child("finalizers"))...)
		f.Add(apivalidation.ValidateOwnerReferences(meta.OwnerReferences, at.Child("ownerReferences"))...)
	}
}

func (o Object) nameProblems(kindScope scope) []string {
	id := o.ID()
	_, isBuiltIn := builtIn()[o.GroupVersionKind()]
	_, isLimited := limitedKinds[o.GroupVersionKind()]
	isCustom := !isBuiltIn && !isLimited && kindScope != ""
	namesItsPods := id.Kind == "Job" && o.Value("spec", "manualSelector") != true // in a label
	switch {
	case isCustom:
		return apivalidation.NameIsDNSSubdomain(id.Name, false)
	case !isBuiltIn:
	case id.Kind == "CronJob" && len(id.Name) > maxCronJobName:
		return []string{validation.MaxLenError(maxCronJobName)}
	case namesItsPods && len(id.Name) > validation.LabelValueMaxLength:
		return []string{validation.MaxLenError(validation.LabelValueMaxLength)}
	case slices.Contains(namedByLabel, id.Kind):
		return apivalidation.NameIsDNSLabel(id.Name, false)
	case slices.Contains(namedBySubdomain, id.Kind):
		return apivalidation.NameIsDNSSubdomain(id.Name, false)
	}
	return content.IsPathSegmentName(id.Name)
}

// checkLabelsAndAnnotations checks the metadata below a path of keys: the object's own, or a pod template's.
func (f *Findings) checkLabelsAndAnnotations(keys ...string) {
	at := pathOf(keys)
	f.checkLabels(at.Child("labels"), textsAt(f.Value(keys...), "labels"))
	annotations := textsAt(f.Value(keys...), "annotations")
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		f.Add(apivalidation.ValidateAnnotations(map[string]string{key: ""}, at.Child("annotations").Key(key))...)
	}
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		f.Errorf(at.Child("annotations"), "the API takes at most %d bytes in all; put the data in a ConfigMap",
			apivalidation.TotalAnnotationSizeLimitB)
	}
}

// checkLabels asks about one label at a time, since the validator does not say whose value is wrong.
func (f *Findings) checkLabels(at *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		f.Add(metavalidation.ValidateLabels(map[string]string{key: labels[key]}, at.Key(key))...)
	}
}

// selectorKeys name a label selector in any built-in kind. Others, such as scopeSelector, only look like one.
var selectorKeys = []string{"labelSelector", "namespaceSelector", "objectSelector", "podSelector", "selector"}

// checkSelectors checks each label selector in a value.
func (f *Findings) checkSelectors(at *field.Path, value any) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			f.checkSelectors(at.Index(i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case key == "status" || key == "metric": // the API server takes any selector there
			case slices.Contains(selectorKeys, key):
				f.checkSelector(at.Child(key), value[key])
			case !isScalar(value[key]):
				f.checkSelectors(at.Child(key), value[key])
			}
		}
	}
}

func (f *Findings) checkSelector(at *field.Path, value any) {
	selector, ok := decoded[metav1.LabelSelector](value)
	if !ok {
		return
	}
	f.checkLabels(at.Child("matchLabels"), selector.MatchLabels)
	selector.MatchLabels = nil
	f.Add(metavalidation.ValidateLabelSelector(&selector, metavalidation.LabelSelectorValidationOptions{}, at)...)
}
