apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:coredns
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: render:coredns
subjects:
- kind: ServiceAccount
  name: coredns
  namespace: kube-system
