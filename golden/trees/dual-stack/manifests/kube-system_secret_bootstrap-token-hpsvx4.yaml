apiVersion: v1
kind: Secret
metadata:
  labels:
    node.kubernetes.io/pool: storage
  name: bootstrap-token-hpsvx4
  namespace: kube-system
stringData:
  auth-extra-groups: system:bootstrappers:pool:storage
  description: Joins the machines of the pool storage.
  token-id: hpsvx4
  token-secret: <join-token>
  usage-bootstrap-authentication: "true"
type: bootstrap.kubernetes.io/token
