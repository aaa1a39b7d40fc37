apiVersion: v1
kind: Secret
metadata:
  labels:
    node.kubernetes.io/pool: general
  name: bootstrap-token-qpucvs
  namespace: kube-system
stringData:
  auth-extra-groups: system:bootstrappers:pool:general
  description: Joins the machines of the pool general.
  token-id: qpucvs
  token-secret: <join-token>
  usage-bootstrap-authentication: "true"
type: bootstrap.kubernetes.io/token
