# Never sent to the API: each member runs it as a static pod, with the NODE_
# variables replaced by its own values.
apiVersion: v1
kind: Pod
metadata:
  name: etcd
  namespace: kube-system
  labels: {tier: control-plane, component: etcd}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  securityContext:
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: etcd
      image: {{ .Images.Etcd }}
      command:
        - etcd
        - --name=$(NODE_NAME)
        - --data-dir=/var/lib/etcd
        - --initial-cluster={{ .EtcdPeers }}
        - --initial-cluster-token={{ .Name }}
        - --initial-advertise-peer-urls=https://$(NODE_HOST):2380
        - --listen-peer-urls=https://$(NODE_HOST):2380
        - --advertise-client-urls=https://$(NODE_HOST):2379
        - --listen-client-urls=https://$(NODE_HOST):2379,https://127.0.0.1:2379
        - --listen-metrics-urls=http://127.0.0.1:2381
        - --client-cert-auth=true
        - --trusted-ca-file=/etc/kubernetes/pki/etcd/etcd-ca.crt
        - --cert-file=/etc/kubernetes/pki/etcd/etcd-server.crt
        - --key-file=/etc/kubernetes/pki/etcd/etcd-server.key
        - --peer-client-cert-auth=true
        - --peer-trusted-ca-file=/etc/kubernetes/pki/etcd/etcd-ca.crt
        - --peer-cert-file=/etc/kubernetes/pki/etcd/etcd-peer.crt
        - --peer-key-file=/etc/kubernetes/pki/etcd/etcd-peer.key
        {{- if .Can.EtcdFeatureGates }}
        - --feature-gates=InitialCorruptCheck=true
        - --watch-progress-notify-interval=5s
        {{- else }}
        - --experimental-initial-corrupt-check=true
        - --experimental-watch-progress-notify-interval=5s
        {{- end }}
      # /livez needs no quorum, so a member that waits for its peers is left running.
      startupProbe:
        httpGet: {host: 127.0.0.1, port: 2381, path: /livez}
        periodSeconds: 5
        timeoutSeconds: 15
        failureThreshold: 120
      livenessProbe:
        httpGet: {host: 127.0.0.1, port: 2381, path: /livez}
        periodSeconds: 10
        timeoutSeconds: 15
        failureThreshold: 8
      readinessProbe:
        httpGet: {host: 127.0.0.1, port: 2381, path: /readyz}
        periodSeconds: 2
        timeoutSeconds: 15
      resources:
        requests: {cpu: 100m, memory: 128Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /var/lib/etcd}
        - {name: keys, mountPath: /etc/kubernetes/pki/etcd, readOnly: true}
  volumes:
    - name: data
      hostPath: {path: /var/lib/etcd, type: DirectoryOrCreate}
    - name: keys
      hostPath: {path: /etc/kubernetes/pki/etcd, type: Directory}
