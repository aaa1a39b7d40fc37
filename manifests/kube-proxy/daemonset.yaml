apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  labels: {k8s-app: kube-proxy}
spec:
  selector:
    matchLabels: {k8s-app: kube-proxy}
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {k8s-app: kube-proxy}
    spec:
      serviceAccountName: kube-proxy
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers:
        - name: kube-proxy
          image: {{ .Images.KubeProxy }}
          command:
            - kube-proxy
            - --config=/etc/kube-proxy/config.yaml
            - --hostname-override=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 10256, path: /livez}
            periodSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 50m, memory: 64Mi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: config, mountPath: /etc/kube-proxy, readOnly: true}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
            - {name: modules, mountPath: /lib/modules, readOnly: true}
      volumes:
        - name: config
          configMap: {name: kube-proxy}
        - name: xtables-lock
          hostPath: {path: /run/xtables.lock, type: FileOrCreate}
        - name: modules
          hostPath: {path: /lib/modules}
