apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flannel
  namespace: kube-system
  labels: {k8s-app: flannel}
spec:
  selector:
    matchLabels: {k8s-app: flannel}
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {k8s-app: flannel}
    spec:
      serviceAccountName: flannel
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      hostNetwork: true
      initContainers:
        - name: install-plugin
          image: {{ .Images.FlannelCNI }}
          command: [cp, -f, /flannel, /opt/cni/bin/flannel]
          volumeMounts:
            - {name: cni-plugins, mountPath: /opt/cni/bin}
        - name: install-config
          image: {{ .Images.Flannel }}
          command: [/opt/bin/install-conf, /etc/kube-flannel/cni.conflist, /etc/cni/net.d/10-flannel.conflist]
          volumeMounts:
            - {name: config, mountPath: /etc/kube-flannel, readOnly: true}
            - {name: cni-config, mountPath: /etc/cni/net.d}
      containers:
        - name: flannel
          image: {{ .Images.Flannel }}
          command:
            - /opt/bin/flanneld
            - --kube-subnet-mgr
            - --ip-masq
            - --healthz-ip=127.0.0.1
            - --healthz-port=8471
            {{- /* In a dual-stack cluster flanneld finds an interface only by its IPv4 address. */}}
            {{- if not (and .DualStack .IPv6First) }}
            - --iface=$(NODE_ADDRESS)
            {{- end }}
          env:
            - name: NODE_ADDRESS
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # Straight to the endpoint, so that it need not wait for kube-proxy.
            - {name: KUBERNETES_SERVICE_HOST, value: {{ quote .Endpoint.Host }}}
            - {name: KUBERNETES_SERVICE_PORT, value: {{ quote .Endpoint.Port }}}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 8471, path: /readyz}
            periodSeconds: 2
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 50m, memory: 50Mi}
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          volumeMounts:
            - {name: config, mountPath: /etc/kube-flannel, readOnly: true}
            - {name: state, mountPath: /run/flannel}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
      volumes:
        - name: config
          configMap: {name: flannel}
        - name: state
          hostPath: {path: /run/flannel, type: DirectoryOrCreate}
        - name: cni-plugins
          hostPath: {path: /opt/cni/bin, type: DirectoryOrCreate}
        - name: cni-config
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
        - name: xtables-lock
          hostPath: {path: /run/xtables.lock, type: FileOrCreate}
