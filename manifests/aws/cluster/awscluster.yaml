apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: {{ quote .Name }}
  namespace: {{ .Namespace }}
  labels: {cluster.x-k8s.io/cluster-name: {{ quote .Name }}}
  annotations: {cluster.x-k8s.io/managed-by: render}
spec:
  region: {{ .AWS.Region }}
  controlPlaneEndpoint: {host: {{ quote .Endpoint.Host }}, port: {{ .Endpoint.Port }}}
  controlPlaneLoadBalancer: {loadBalancerType: disabled}
