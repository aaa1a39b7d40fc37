apiVersion: v1
kind: ConfigMap
metadata:
  name: known-good
  namespace: kube-system
