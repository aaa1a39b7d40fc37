apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    component: kube-scheduler
    tier: control-plane
  name: kube-scheduler
  namespace: kube-system
spec:
  minReadySeconds: 10
  selector:
    matchLabels:
      component: kube-scheduler
      tier: control-plane
  template:
    metadata:
      labels:
        component: kube-scheduler
        tier: control-plane
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchFields:
              - key: metadata.name
                operator: In
                values:
                - solo-1
      automountServiceAccountToken: false
      containers:
      - command:
        - kube-scheduler
        - --kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
        - --bind-address=127.0.0.1
        - --secure-port=10259
        - --authentication-kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
        - --authorization-kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
        - --authentication-skip-lookup=true
        - --client-ca-file=/etc/kubernetes/pki/kube-scheduler/ca.crt
        - --leader-elect=true
        - --profiling=false
        image: registry.k8s.io/kube-scheduler:v1.34.13
        livenessProbe:
          failureThreshold: 8
          httpGet:
            host: 127.0.0.1
            path: /livez
            port: 10259
            scheme: HTTPS
          periodSeconds: 10
          timeoutSeconds: 15
        name: kube-scheduler
        readinessProbe:
          httpGet:
            host: 127.0.0.1
            path: /readyz
            port: 10259
            scheme: HTTPS
          periodSeconds: 1
          timeoutSeconds: 15
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            host: 127.0.0.1
            path: /livez
            port: 10259
            scheme: HTTPS
          periodSeconds: 1
          timeoutSeconds: 15
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/kubernetes/pki/kube-scheduler
          name: keys
          readOnly: true
      enableServiceLinks: false
      hostNetwork: true
      nodeSelector:
        node.kubernetes.io/control-plane: ""
      priorityClassName: system-node-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /etc/kubernetes/pki/kube-scheduler
          type: Directory
        name: keys
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
