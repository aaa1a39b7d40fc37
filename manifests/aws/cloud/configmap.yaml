apiVersion: v1
kind: ConfigMap
metadata:
  name: cloud-controller-manager
  namespace: kube-system
data:
  CLUSTER_NAME: {{ quote .Name }}
  cloud.conf: |
    [Global]
    KubernetesClusterID = {{ .Name }}
    {{- range .Families }}
    NodeIPFamilies = {{ .Name }}
    {{- end }}
