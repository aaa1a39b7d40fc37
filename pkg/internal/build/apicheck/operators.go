package apicheck

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// operatorRights returns the cluster-wide rights of each service account that a workload of the user's runs as.
func operatorRights(objects []object.Object) map[object.ID][]rbacv1.PolicyRule {
	all := []string{"*"}
	roles := map[string][]rbacv1.PolicyRule{"cluster-admin": {{Verbs: all, APIGroups: all, Resources: all}}}
	running := map[object.ID]bool{}
	for _, o := range objects {
		if !o.IsUsers() {
			continue
		}
		if isKind(o, "ClusterRole") {
			roles[o.ID().Name], _ = object.Part[[]rbacv1.PolicyRule](o, "rules")
		}
		if pod, at := o.PodSpec(); at != nil {
			running[accountOf(o, pod)] = true
		}
	}
	rights := map[object.ID][]rbacv1.PolicyRule{}
	for _, o := range objects {
		if !isKind(o, "ClusterRoleBinding") {
			continue
		}
		for _, account := range o.BoundAccounts() {
			if running[account] {
				rights[account] = append(rights[account], roles[object.TextAt(o.Value("roleRef"), "name")]...)
			}
		}
	}
	return rights
}

// accountOf returns the service account that a workload's pods run as.
func accountOf(workload object.Object, pod corev1.PodSpec) object.ID {
	name := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	return object.ID{Kind: rbacv1.ServiceAccountKind, Namespace: workload.ID().Namespace, Name: name}
}

func mayCreate(rules []rbacv1.PolicyRule, group, kind string) bool {
	resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: group, Kind: kind})
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		hasResource := covers(rule.APIGroups, group) && covers(rule.Resources, resource.Resource)
		return hasResource && covers(rule.Verbs, "create")
	})
}

func covers(listed []string, name string) bool {
	return slices.Contains(listed, name) || slices.Contains(listed, "*")
}
