apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:cloud-node-manager
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
