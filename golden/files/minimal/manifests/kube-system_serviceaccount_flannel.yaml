apiVersion: v1
kind: ServiceAccount
metadata:
  name: flannel
  namespace: kube-system
