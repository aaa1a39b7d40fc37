apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:cluster-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: render:cluster-api
subjects:
- kind: ServiceAccount
  name: cluster-api
  namespace: render-pools
