package apicheck

import "testing"

func TestMissingDependencies(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	binding := func(role string) string {
		return manifest(rbac, "ClusterRoleBinding", "", "roleRef: {kind: ClusterRole, name: "+role+"}, "+
			"subjects: [{kind: ServiceAccount, name: default, namespace: default}]")
	}
	operator := func(group string) string {
		return documents(deployment("", ""), binding("a"), manifest(rbac, "ClusterRole", "", "rules: ["+
			"{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}, "+
			"{apiGroups: ["+group+"], resources: ['*'], verbs: [get]}]"))
	}
	webhook := func(policy string) string {
		return manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "",
			"webhooks: [{failurePolicy: "+policy+", clientConfig: {service: {name: a, namespace: default}}}]")
	}
	inApps := func(name string) string { return manifest("v1", "ConfigMap", "name: "+name+", namespace: apps", "") }
	aggregated := manifest("apiregistration.k8s.io/v1", "APIService", "", "spec: {group: example.com}")
	const noKind = "warning: W default/a: kind: nothing in the output creates the CustomResourceDefinition of W"
	elsewhere := Elsewhere{Namespaces: []string{"default"}, Groups: []string{"cluster.x-k8s.io"}}
	for _, s := range []sample{
		{widget("{}"), noKind},
		{documents(widget("{}"), crd(anyVersion)), ""},
		{documents(widget("{}"), aggregated), ""},
		{documents(widget("{}"), operator("example.com")), ""},
		{documents(widget("{}"), operator("example.org")), noKind},
		{documents(widget("{}"), binding("cluster-admin"), deployment("", "")), ""},
		{documents(widget("{}"), binding("cluster-admin")), noKind},
		{manifest("infrastructure.cluster.x-k8s.io/v1", "A", "", ""), ""},
		{manifest("resource.k8s.io/v1", "DeviceClass", "", ""), ""},
		{documents(inApps("a"), inApps("b")), "creates the Namespace apps"},
		{documents(inApps("a"), manifest("v1", "Namespace", "name: apps", "")), ""},
		{manifest(rbac, "ClusterRole", "namespace: apps", ""), ""},
		{deployment("", "serviceAccountName: a"), "the ServiceAccount default/a"},
		{documents(deployment("", "serviceAccountName: a"), manifest("v1", "ServiceAccount", "", "")), ""},
		{deployment("", "priorityClassName: system-node-critical"), ""},
		{deployment("", "priorityClassName: high"), "the PriorityClass high"},
		{deployment("", "runtimeClassName: gvisor"), "the RuntimeClass gvisor"},
		{webhook("Fail"), "the Service default/a"},
		{webhook("Ignore"), ""},
	} {
		s.compare(t, MissingDependencies(parse(t, s.objects), elsewhere, "waive it"))
	}
}

func TestLateDependencies(t *testing.T) {
	addons := parse(t, documents(crd(anyVersion),
		manifest("v1", "Namespace", "name: apps", ""), manifest("v1", "Namespace", "name: default", "")))
	for _, s := range []sample{
		{widget("{}"), "only an add-on creates the CustomResourceDefinition"},
		{manifest("v1", "ConfigMap", "namespace: apps", ""), "only an add-on creates the Namespace apps"},
		{manifest("v1", "ConfigMap", "", ""), ""},
	} {
		s.compare(t, LateDependencies(parse(t, s.objects), addons, []string{"default"}))
	}
}
