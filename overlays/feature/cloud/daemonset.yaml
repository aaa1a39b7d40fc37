apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-controller-manager
  namespace: kube-system
  labels: {tier: cloud, component: cloud-controller-manager}
spec:
  selector:
    matchLabels: {tier: cloud, component: cloud-controller-manager}
  minReadySeconds: 10
  template:
    metadata:
      labels: {tier: cloud, component: cloud-controller-manager}
    spec:
      serviceAccountName: cloud-controller-manager
      priorityClassName: system-node-critical
      nodeSelector: {node.kubernetes.io/control-plane: ""}
      # It is what takes the uninitialized taint off.
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cloud-controller-manager
          args:
            - --cluster-name=$(CLUSTER_NAME)
            - --leader-elect=true
            - --allocate-node-cidrs=false
            - --configure-cloud-routes=false
            - --bind-address=127.0.0.1
            - --secure-port=10258
          env:
            - name: CLUSTER_NAME
              valueFrom: {configMapKeyRef: {name: cloud-controller-manager, key: CLUSTER_NAME}}
            # This master's own API server, which needs neither kube-proxy nor the load balancer.
            - name: KUBERNETES_SERVICE_HOST
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            - {name: KUBERNETES_SERVICE_PORT, value: "6443"}
            - {name: SSL_CERT_FILE, value: /etc/ca-bundle.crt}
          readinessProbe:
            httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 10258, path: /healthz}
            periodSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/cloud, readOnly: true}
            - {name: ca-bundle, mountPath: /etc/ca-bundle.crt, readOnly: true}
      volumes:
        - name: config
          configMap: {name: cloud-controller-manager}
        - name: ca-bundle
          hostPath: {path: /etc/kubernetes/ca-bundle.crt, type: File}
