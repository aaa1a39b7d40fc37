apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: shop
    node.kubernetes.io/pool: jobs
  name: shop-jobs
  namespace: render-pools
spec:
  checks:
    nodeStartupTimeoutSeconds: 1200
  clusterName: shop
  selector:
    matchLabels:
      node.kubernetes.io/pool: jobs
