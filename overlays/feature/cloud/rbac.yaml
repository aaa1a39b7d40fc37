apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-controller-manager
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:cloud-controller-manager
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch, update, delete]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, patch, update]}
  - {apiGroups: [""], resources: [nodes/status, services/status], verbs: [patch, update]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:cloud-controller-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "render:cloud-controller-manager"}
subjects:
  - {kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: render:cloud-controller-manager
  namespace: kube-system
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cloud-controller-manager, aks-managed-resource-locker], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: render:cloud-controller-manager
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "render:cloud-controller-manager"}
subjects:
  - {kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}
