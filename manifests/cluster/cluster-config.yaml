apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-config
  namespace: kube-system
data:
  cluster.yaml: {{ quote .Record }}
  # For whatever else verifies kubelets, such as metrics-server.
  kubelet-ca.crt: {{ quote .KubeletCA }}
  {{- with .Network }}
  network-objects: {{ quote . }}
  {{- end }}
