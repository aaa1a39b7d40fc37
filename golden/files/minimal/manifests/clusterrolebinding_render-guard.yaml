apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: render:guard
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: render:guards
