apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:guard
rules:
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests/approval
  verbs:
  - update
- apiGroups:
  - certificates.k8s.io
  resourceNames:
  - kubernetes.io/kube-apiserver-client-kubelet
  - kubernetes.io/kubelet-serving
  resources:
  - signers
  verbs:
  - approve
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - solo-1
  resources:
  - nodes
  verbs:
  - patch
- nonResourceURLs:
  - /metrics
  verbs:
  - get
