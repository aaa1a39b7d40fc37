apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    k8s-app: flannel
  name: flannel
  namespace: kube-system
spec:
  minReadySeconds: 5
  selector:
    matchLabels:
      k8s-app: flannel
  template:
    metadata:
      annotations:
        renderer/config-hash: 367b520ce38f6d9b
      labels:
        k8s-app: flannel
    spec:
      containers:
      - command:
        - /opt/bin/flanneld
        - --kube-subnet-mgr
        - --ip-masq
        - --healthz-ip=127.0.0.1
        - --healthz-port=8471
        - --iface=$(NODE_ADDRESS)
        env:
        - name: NODE_ADDRESS
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: KUBERNETES_SERVICE_HOST
          value: 198.51.100.10
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: ghcr.io/flannel-io/flannel:v0.28.11
        name: flannel
        readinessProbe:
          httpGet:
            host: 127.0.0.1
            path: /readyz
            port: 8471
          periodSeconds: 2
        resources:
          requests:
            cpu: 50m
            memory: 50Mi
        securityContext:
          capabilities:
            add:
            - NET_ADMIN
            - NET_RAW
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/kube-flannel
          name: config
          readOnly: true
        - mountPath: /run/flannel
          name: state
        - mountPath: /run/xtables.lock
          name: xtables-lock
      hostNetwork: true
      initContainers:
      - command:
        - cp
        - -f
        - /flannel
        - /opt/cni/bin/flannel
        image: ghcr.io/flannel-io/flannel-cni-plugin:v1.10.0-flannel1
        name: install-plugin
        volumeMounts:
        - mountPath: /opt/cni/bin
          name: cni-plugins
      - command:
        - /opt/bin/install-conf
        - /etc/kube-flannel/cni.conflist
        - /etc/cni/net.d/10-flannel.conflist
        image: ghcr.io/flannel-io/flannel:v0.28.11
        name: install-config
        volumeMounts:
        - mountPath: /etc/kube-flannel
          name: config
          readOnly: true
        - mountPath: /etc/cni/net.d
          name: cni-config
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: flannel
        name: config
      - hostPath:
          path: /run/flannel
          type: DirectoryOrCreate
        name: state
      - hostPath:
          path: /opt/cni/bin
          type: DirectoryOrCreate
        name: cni-plugins
      - hostPath:
          path: /etc/cni/net.d
          type: DirectoryOrCreate
        name: cni-config
      - hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
        name: xtables-lock
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
