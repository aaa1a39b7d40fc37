apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-api
  namespace: render-pools
