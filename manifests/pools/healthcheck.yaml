# An evicted spot machine would otherwise count as a replica for ever. No condition of a Node is listed, so
# only a machine whose Node is gone or never came is replaced, and an outage of the API replaces none.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: {{ .Name }}-{{ .Pool }}
  namespace: {{ .Namespace }}
  labels: {cluster.x-k8s.io/cluster-name: {{ quote .Name }}, node.kubernetes.io/pool: {{ quote .Pool }}}
spec:
  clusterName: {{ quote .Name }}
  selector:
    matchLabels: {node.kubernetes.io/pool: {{ quote .Pool }}}
  checks: {nodeStartupTimeoutSeconds: 1200}
