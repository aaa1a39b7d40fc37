apiVersion: v1
kind: ServiceAccount
metadata:
  name: coredns
  namespace: kube-system
