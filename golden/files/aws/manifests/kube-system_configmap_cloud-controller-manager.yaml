apiVersion: v1
data:
  CLUSTER_NAME: shop
  cloud.conf: |
    [Global]
    KubernetesClusterID = shop
    NodeIPFamilies = ipv4
kind: ConfigMap
metadata:
  name: cloud-controller-manager
  namespace: kube-system
