apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: render:guard
  namespace: kube-system
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-config], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [known-good], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get]}
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [kube-apiserver, kube-controller-manager, kube-scheduler]
    verbs: [get]
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kube-controller-manager, kube-scheduler], verbs: [get]}
