apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    component: cloud-node-manager
    tier: cloud
  name: cloud-node-manager
  namespace: kube-system
spec:
  selector:
    matchLabels:
      component: cloud-node-manager
      tier: cloud
  template:
    metadata:
      labels:
        component: cloud-node-manager
        tier: cloud
    spec:
      containers:
      - command:
        - cloud-node-manager
        - --node-name=$(NODE_NAME)
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: KUBERNETES_SERVICE_HOST
          valueFrom:
            configMapKeyRef:
              key: API_HOST
              name: cloud-controller-manager
        - name: KUBERNETES_SERVICE_PORT
          valueFrom:
            configMapKeyRef:
              key: API_PORT
              name: cloud-controller-manager
        image: mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-node-manager:v1.36.5
        name: cloud-node-manager
        resources:
          requests:
            cpu: 50m
            memory: 50Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      hostNetwork: true
      priorityClassName: system-node-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cloud-node-manager
      tolerations:
      - operator: Exists
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
