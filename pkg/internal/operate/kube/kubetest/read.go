package kubetest

import (
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	fieldselector "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// present returns stored content as one served version shows it.
func (r resource) present(content fields) fields {
	return with(content, "apiVersion", r.GroupVersion().String())
}

func (s *Server) get(kind resource, r Request) (fields, error) {
	object, exists := s.objects[kind.key(r.Namespace, r.Name)]
	if !exists {
		return nil, apierrors.NewNotFound(kind.groupResource(), r.Name)
	}
	return kind.present(object.content), nil
}

// list gives the last key of a page as its continue token. Later pages show the objects as they are by then.
func (s *Server) list(kind resource, r Request) (fields, error) {
	selected, err := selectorOf(kind, r)
	if err != nil {
		return nil, err
	}
	limit, _ := strconv.Atoi(r.Query.Get("limit")) // 0 is no limit
	metadata := fields{"resourceVersion": strconv.Itoa(s.revision)}
	items := []any{}
	var last string
	for _, k := range s.keysOf(kind.groupResource()) {
		content := s.objects[k].content
		if k.path() <= r.Query.Get("continue") || !selected(k, content) {
			continue
		}
		if limit > 0 && len(items) == limit {
			metadata["continue"] = last
			break
		}
		items = append(items, kind.present(content))
		last = k.path()
	}
	return kind.present(fields{"kind": kind.Kind + "List", "metadata": metadata, "items": items}), nil
}

// selector reports whether a list or a watch covers an object.
type selector func(key, fields) bool

func selectorOf(kind resource, r Request) (selector, error) {
	byLabel, err := labels.Parse(r.Query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fieldselector.ParseSelector(r.Query.Get("fieldSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return func(k key, content fields) bool {
		inNamespace := r.Namespace == "" || k.namespace == r.Namespace
		if k.GroupResource != kind.groupResource() || !inNamespace {
			return false
		}
		values := fieldselector.Set{}
		for _, requirement := range byField.Requirements() {
			values[requirement.Field] = textAt(content, requirement.Field)
		}
		return byField.Matches(values) && byLabel.Matches(labelsAt(content, "metadata.labels"))
	}, nil
}

func labelsAt(content fields, path string) labels.Set {
	set := labels.Set{}
	values, _ := valueAt(content, path).(fields)
	for name, value := range values {
		set[name] = fmt.Sprint(value)
	}
	return set
}
