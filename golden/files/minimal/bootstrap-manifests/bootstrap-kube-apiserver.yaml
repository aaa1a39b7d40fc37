apiVersion: v1
kind: Pod
metadata:
  labels:
    component: bootstrap-kube-apiserver
    tier: bootstrap-control-plane
  name: bootstrap-kube-apiserver
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-apiserver
    - --advertise-address=198.51.100.10
    - --secure-port=6443
    - --permit-port-sharing=true
    - --permit-address-sharing=true
    - --shutdown-watch-termination-grace-period=2s
    - --tls-cert-file=/etc/kubernetes/pki/kube-apiserver/apiserver.crt
    - --tls-private-key-file=/etc/kubernetes/pki/kube-apiserver/apiserver.key
    - --client-ca-file=/etc/kubernetes/pki/kube-apiserver/ca.crt
    - --authorization-mode=Node,RBAC
    - --enable-admission-plugins=NodeRestriction
    - --enable-bootstrap-token-auth=true
    - --allow-privileged=true
    - --profiling=false
    - --service-cluster-ip-range=10.3.0.0/16
    - --etcd-servers=https://127.0.0.1:2379
    - --etcd-cafile=/etc/kubernetes/pki/kube-apiserver/etcd-ca.crt
    - --etcd-certfile=/etc/kubernetes/pki/kube-apiserver/apiserver-etcd-client.crt
    - --etcd-keyfile=/etc/kubernetes/pki/kube-apiserver/apiserver-etcd-client.key
    - --encryption-provider-config=/etc/kubernetes/pki/kube-apiserver/encryption.yaml
    - --kubelet-certificate-authority=/etc/kubernetes/pki/kube-apiserver/kubelet-ca.crt
    - --kubelet-client-certificate=/etc/kubernetes/pki/kube-apiserver/apiserver-kubelet-client.crt
    - --kubelet-client-key=/etc/kubernetes/pki/kube-apiserver/apiserver-kubelet-client.key
    - --service-account-issuer=https://kubernetes.default.svc.cluster.local
    - --service-account-key-file=/etc/kubernetes/pki/kube-apiserver/service-account.pub
    - --service-account-signing-key-file=/etc/kubernetes/pki/kube-apiserver/service-account.key
    - --requestheader-client-ca-file=/etc/kubernetes/pki/kube-apiserver/front-proxy-ca.crt
    - --requestheader-allowed-names=front-proxy-client
    - --requestheader-username-headers=X-Remote-User
    - --requestheader-group-headers=X-Remote-Group
    - --requestheader-extra-headers-prefix=X-Remote-Extra-
    - --proxy-client-cert-file=/etc/kubernetes/pki/kube-apiserver/front-proxy-client.crt
    - --proxy-client-key-file=/etc/kubernetes/pki/kube-apiserver/front-proxy-client.key
    - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
    - --bind-address=198.51.100.10
    - --shutdown-delay-duration=0s
    image: registry.k8s.io/kube-apiserver:v1.34.13
    lifecycle:
      preStop:
        sleep:
          seconds: 2
    name: kube-apiserver
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        add:
        - NET_BIND_SERVICE
        drop:
        - ALL
      readOnlyRootFilesystem: true
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /etc/kubernetes/pki/kube-apiserver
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
      path: /etc/kubernetes/bootstrap-secrets/kube-apiserver
      type: Directory
    name: keys
