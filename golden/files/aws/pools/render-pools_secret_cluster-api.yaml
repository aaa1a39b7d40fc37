apiVersion: v1
kind: Secret
metadata:
  annotations:
    kubernetes.io/service-account.name: cluster-api
  name: cluster-api
  namespace: render-pools
type: kubernetes.io/service-account-token
