apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-node-manager
  namespace: kube-system
