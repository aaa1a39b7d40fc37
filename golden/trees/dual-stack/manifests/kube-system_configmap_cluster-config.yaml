apiVersion: v1
data:
  cluster.yaml: |
    certLifetime: 8760h0m0s
    clusterDomain: dual.internal
    endpoint: api.dual.example.com:443
    etcd:
    - addresses:
      - 198.51.100.11
      - 2001:db8::11
      name: master-1
    extraSANs:
    - k8s.example.com
    hosting: self-hosted
    keyAlgorithm: ecdsa-p256
    kubernetes: 1.37.4
    masters:
    - addresses:
      - 198.51.100.11
      - 2001:db8::11
      name: master-1
    name: dual
    platform: metal
    podCIDR:
    - 10.64.0.0/14
    - fd00:64::/56
    podNetwork: true
    pools:
    - name: storage
    renderer: 0.1.0
    serviceCIDR:
    - 10.96.0.0/16
    - fd00:96::/112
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
