apiVersion: v1
kind: Secret
type: bootstrap.kubernetes.io/token
metadata:
  name: bootstrap-token-{{ .Token.ID }}
  namespace: kube-system
  labels: {node.kubernetes.io/pool: {{ quote .Pool }}}
stringData:
  description: Joins the machines of the pool {{ .Pool }}.
  token-id: {{ quote .Token.ID }}
  token-secret: {{ quote .Token.Secret }}
  usage-bootstrap-authentication: "true"
  auth-extra-groups: {{ .Group }}
