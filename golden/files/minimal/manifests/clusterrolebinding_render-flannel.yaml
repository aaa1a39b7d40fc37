apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: render:flannel
subjects:
- kind: ServiceAccount
  name: flannel
  namespace: kube-system
