apiVersion: v1
data:
  cluster.yaml: |
    certLifetime: 8760h0m0s
    clusterDomain: cluster.local
    endpoint: 198.51.100.10:6443
    etcd:
    - addresses:
      - 198.51.100.10
      name: solo-1
    hosting: self-hosted
    keyAlgorithm: ecdsa-p256
    kubernetes: 1.34.13
    masters:
    - addresses:
      - 198.51.100.10
      name: solo-1
    name: solo
    platform: metal
    podCIDR:
    - 10.2.0.0/16
    podNetwork: true
    renderer: 0.2.0
    serviceCIDR:
    - 10.3.0.0/16
  kubelet-ca.crt: |
    <kubelet-ca.crt>
  network-objects: |-
    ClusterRoleBinding render:kube-proxy
    ConfigMap kube-system/kube-proxy
    DaemonSet kube-system/kube-proxy
    ServiceAccount kube-system/kube-proxy
    ClusterRole render:flannel
    ClusterRoleBinding render:flannel
    ConfigMap kube-system/flannel
    DaemonSet kube-system/flannel
    ServiceAccount kube-system/flannel
kind: ConfigMap
metadata:
  name: cluster-config
  namespace: kube-system
