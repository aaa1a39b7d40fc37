apiVersion: v1
kind: Secret
metadata:
  labels:
    node.kubernetes.io/pool: arm
  name: bootstrap-token-ug37o1
  namespace: kube-system
stringData:
  auth-extra-groups: system:bootstrappers:pool:arm
  description: Joins the machines of the pool arm.
  token-id: ug37o1
  token-secret: <join-token>
  usage-bootstrap-authentication: "true"
type: bootstrap.kubernetes.io/token
