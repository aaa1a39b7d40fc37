apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: {{ quote .Name }}
  namespace: {{ .Namespace }}
spec:
  controlPlaneEndpoint: {host: {{ quote .Endpoint.Host }}, port: {{ .Endpoint.Port }}}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: RenderControlPlane, name: {{ quote .Name }}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: {{ .Kind }}Cluster, name: {{ quote .Name }}}
