apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: render:guard
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - cluster-config
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - known-good
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - controllerrevisions
  verbs:
  - get
- apiGroups:
  - apps
  resourceNames:
  - kube-apiserver
  - kube-controller-manager
  - kube-scheduler
  resources:
  - daemonsets
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - kube-controller-manager
  - kube-scheduler
  resources:
  - leases
  verbs:
  - get
