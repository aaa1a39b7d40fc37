package kubetest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// key names a stored object. It has no version, since every served version names the same object.
type key struct {
	schema.GroupResource
	namespace, name string
}

// path is also the order of a list.
func (k key) path() string { return k.namespace + "/" + k.name }

type stored struct {
	content fields
	// applied is what each field manager last applied.
	applied map[string]fields
}

func (s *Server) keysOf(resource schema.GroupResource) []key {
	var keys []key
	for k := range s.objects {
		if k.GroupResource == resource {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Compare(a.path(), b.path()) })
	return keys
}

// complete returns content with the fields that the server itself sets, as it would be stored at k.
func (s *Server) complete(k key, content fields) fields {
	live, exists := s.objects[k]
	old := live.content
	content = with(content, "metadata.namespace", nil)
	if k.namespace != "" {
		content = with(content, "metadata.namespace", k.namespace)
	}
	if exists {
		kept := []string{"apiVersion", "metadata.uid", "metadata.creationTimestamp", "metadata.resourceVersion"}
		for _, path := range kept {
			content = with(content, path, valueAt(old, path))
		}
	} else {
		content = with(content, "metadata.uid", fmt.Sprintf("uid-%d", s.revision+1))
		content = with(content, "metadata.creationTimestamp", time.Now().UTC().Format(time.RFC3339))
	}
	if content["spec"] != nil {
		generation, _ := valueAt(old, "metadata.generation").(int64)
		if !reflect.DeepEqual(old["spec"], content["spec"]) {
			generation++
		}
		content = with(content, "metadata.generation", generation)
	}
	switch k.String() {
	case "secrets":
		return withStringDataEncoded(content)
	case "daemonsets.apps":
		return withTemplateGeneration(old, content)
	}
	return content
}

func withStringDataEncoded(secret fields) fields {
	plain, _ := secret["stringData"].(fields)
	for name, value := range plain {
		encoded := base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
		secret = merged(secret, fields{"data": fields{name: encoded}})
	}
	return with(secret, "stringData", nil)
}

func templateGeneration(daemonSet fields) int {
	annotations, _ := valueAt(daemonSet, "metadata.annotations").(fields)
	text, _ := annotations[appsv1.DeprecatedTemplateGeneration].(string)
	generation, _ := strconv.Atoi(text) // 0 for a new one
	return generation
}

func withTemplateGeneration(old, daemonSet fields) fields {
	generation := templateGeneration(old)
	if !reflect.DeepEqual(valueAt(old, "spec.template"), valueAt(daemonSet, "spec.template")) {
		generation++
	}
	annotations := fields{appsv1.DeprecatedTemplateGeneration: strconv.Itoa(generation)}
	return merged(daemonSet, fields{"metadata": fields{"annotations": annotations}})
}

// put stores completed content. A write that changes nothing keeps the resourceVersion, and is no event.
func (s *Server) put(k key, content fields) fields {
	object, exists := s.objects[k]
	if reflect.DeepEqual(object.content, content) {
		return content
	}
	change := apiwatch.Added
	if exists {
		change = apiwatch.Modified
	}
	s.revision++
	object.content = with(content, "metadata.resourceVersion", strconv.Itoa(s.revision))
	s.objects[k] = object
	s.announce(event{change, k, object.content})
	return object.content
}

// remove deletes an object, and at once all that the real controllers would delete after it:
// the contents of a Namespace, the resources of a CRD, and the objects that it owns.
func (s *Server) remove(k key) {
	gone, exists := s.objects[k]
	if !exists {
		return
	}
	delete(s.objects, k)
	s.revision++
	s.announce(event{apiwatch.Deleted, k, gone.content})
	for other, object := range s.objects {
		contained := k.GroupResource == namespaces && other.namespace == k.name
		defined := k.GroupResource == crds && other.String() == k.name
		if contained || defined || ownedBy(object.content, gone.content) {
			s.remove(other)
		}
	}
}

func ownedBy(content, owner fields) bool {
	references, _ := valueAt(content, "metadata.ownerReferences").([]any)
	return slices.ContainsFunc(references, func(reference any) bool {
		return textAt(reference, "uid") == textAt(owner, "metadata.uid")
	})
}
