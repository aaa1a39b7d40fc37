apiVersion: v1
data:
  cluster.yaml: |
    certLifetime: 8760h0m0s
    clusterDomain: cluster.local
    configServer: 198.51.100.11
    endpoint: 198.51.100.11:6443
    etcd:
    - addresses:
      - 198.51.100.5
      name: etcd-1
    etcdDisks:
      etcd-1: /dev/disk/by-path/pci-0000:00:17.0-ata-2
    hosting: self-hosted
    keyAlgorithm: ecdsa-p256
    kubernetes: 1.36.8
    masters:
    - addresses:
      - 198.51.100.11
      name: master-1
    name: site
    platform: metal
    podCIDR:
    - 10.2.0.0/16
    podNetwork: true
    pools:
    - name: arm
    renderer: 0.1.0
    servedByFirstMaster: true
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
