apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:coredns
rules:
- apiGroups:
  - ""
  resources:
  - endpoints
  - namespaces
  - pods
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
