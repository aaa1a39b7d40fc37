# On Azure each node initializes itself, from its own metadata service.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-node-manager
  namespace: kube-system
  labels: {tier: cloud, component: cloud-node-manager}
spec:
  selector:
    matchLabels: {tier: cloud, component: cloud-node-manager}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {tier: cloud, component: cloud-node-manager}
    spec:
      serviceAccountName: cloud-node-manager
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cloud-node-manager
          image: mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-node-manager
          command: [cloud-node-manager, --node-name=$(NODE_NAME)]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: KUBERNETES_SERVICE_HOST
              valueFrom: {configMapKeyRef: {name: cloud-controller-manager, key: API_HOST}}
            - name: KUBERNETES_SERVICE_PORT
              valueFrom: {configMapKeyRef: {name: cloud-controller-manager, key: API_PORT}}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 50m, memory: 50Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-node-manager
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render:cloud-node-manager
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch, update]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render:cloud-node-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "render:cloud-node-manager"}
subjects:
  - {kind: ServiceAccount, name: cloud-node-manager, namespace: kube-system}
