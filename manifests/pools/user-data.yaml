apiVersion: v1
kind: Secret
type: cluster.x-k8s.io/secret
metadata:
  name: {{ .SecretName }}
  namespace: {{ .Namespace }}
  labels: {cluster.x-k8s.io/cluster-name: {{ quote .Name }}, node.kubernetes.io/pool: {{ quote .Pool }}}
data:
  format: {{ if .CloudInit }}{{ b64enc "cloud-config" }}{{ else }}{{ b64enc "ignition" }}{{ end }}
  value: {{ .UserData }}
