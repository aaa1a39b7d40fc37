apiVersion: v1
kind: Pod
metadata:
  labels:
    component: kube-controller-manager
    tier: control-plane
  name: kube-controller-manager
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-controller-manager
    - --kubeconfig=/etc/kubernetes/pki/kube-controller-manager/kubeconfig
    - --bind-address=127.0.0.1
    - --secure-port=10257
    - --authentication-kubeconfig=/etc/kubernetes/pki/kube-controller-manager/kubeconfig
    - --authorization-kubeconfig=/etc/kubernetes/pki/kube-controller-manager/kubeconfig
    - --authentication-skip-lookup=true
    - --client-ca-file=/etc/kubernetes/pki/kube-controller-manager/ca.crt
    - --leader-elect=true
    - --profiling=false
    - --kube-api-qps=100
    - --kube-api-burst=200
    - --cluster-name=solo
    - --controllers=*,tokencleaner
    - --use-service-account-credentials=true
    - --root-ca-file=/etc/kubernetes/pki/kube-controller-manager/ca.crt
    - --service-account-private-key-file=/etc/kubernetes/pki/kube-controller-manager/service-account.key
    - --cluster-signing-kube-apiserver-client-cert-file=/etc/kubernetes/pki/kube-controller-manager/ca.crt
    - --cluster-signing-kube-apiserver-client-key-file=/etc/kubernetes/pki/kube-controller-manager/ca.key
    - --cluster-signing-kubelet-client-cert-file=/etc/kubernetes/pki/kube-controller-manager/ca.crt
    - --cluster-signing-kubelet-client-key-file=/etc/kubernetes/pki/kube-controller-manager/ca.key
    - --cluster-signing-kubelet-serving-cert-file=/etc/kubernetes/pki/kube-controller-manager/kubelet-ca.crt
    - --cluster-signing-kubelet-serving-key-file=/etc/kubernetes/pki/kube-controller-manager/kubelet-ca.key
    - --cluster-signing-duration=8760h0m0s
    - --allocate-node-cidrs=true
    - --cluster-cidr=10.2.0.0/16
    - --node-cidr-mask-size-ipv4=24
    - --service-cluster-ip-range=10.3.0.0/16
    image: registry.k8s.io/kube-controller-manager:v1.34.13
    livenessProbe:
      failureThreshold: 8
      httpGet:
        host: 127.0.0.1
        path: /healthz
        port: 10257
        scheme: HTTPS
      periodSeconds: 10
      timeoutSeconds: 15
    name: kube-controller-manager
    readinessProbe:
      httpGet:
        host: 127.0.0.1
        path: /healthz
        port: 10257
        scheme: HTTPS
      periodSeconds: 1
      timeoutSeconds: 15
    resources:
      requests:
        cpu: 200m
        memory: 128Mi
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
        path: /healthz
        port: 10257
        scheme: HTTPS
      periodSeconds: 1
      timeoutSeconds: 15
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /etc/kubernetes/pki/kube-controller-manager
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
      path: /etc/kubernetes/pki/kube-controller-manager
      type: Directory
    name: keys
