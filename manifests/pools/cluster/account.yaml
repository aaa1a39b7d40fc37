# Who Cluster API is when it watches, drains and removes Nodes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Account }}
  namespace: {{ .Namespace }}
---
# Kubernetes fills this in, and the kubeconfig Secret is made from it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ .Account }}
  namespace: {{ .Namespace }}
  annotations: {kubernetes.io/service-account.name: {{ .Account }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:cluster-api
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch, update, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces, persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch]}
  # Its health probe.
  - {nonResourceURLs: [/], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:cluster-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "render:cluster-api"}
subjects:
  - {kind: ServiceAccount, name: {{ .Account }}, namespace: {{ .Namespace }}}
