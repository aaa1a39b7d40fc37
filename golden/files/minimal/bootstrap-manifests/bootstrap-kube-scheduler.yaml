apiVersion: v1
kind: Pod
metadata:
  labels:
    component: bootstrap-kube-scheduler
    tier: bootstrap-control-plane
  name: bootstrap-kube-scheduler
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-scheduler
    - --kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
    - --bind-address=127.0.0.1
    - --authentication-kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
    - --authorization-kubeconfig=/etc/kubernetes/pki/kube-scheduler/kubeconfig
    - --authentication-skip-lookup=true
    - --client-ca-file=/etc/kubernetes/pki/kube-scheduler/ca.crt
    - --leader-elect=true
    - --profiling=false
    - --secure-port=0
    - --leader-elect-retry-period=500ms
    image: registry.k8s.io/kube-scheduler:v1.34.13
    name: kube-scheduler
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop:
        - ALL
      readOnlyRootFilesystem: true
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /etc/kubernetes/pki/kube-scheduler
      name: keys
      readOnly: true
  enableServiceLinks: false
  hostNetwork: true
  priority: 2000001000
  priorityClassName: system-node-critical
  securityContext:
    seccompProfile:
      type: RuntimeDefault
  volumes:
  - hostPath:
      path: /etc/kubernetes/bootstrap-secrets/kube-scheduler
      type: Directory
    name: keys
