apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: {{ .KubeProxy }}
bindAddress: {{ quote .Wildcard }}
clusterCIDR: {{ join "," .PodCIDR | quote }}
clientConnection:
  kubeconfig: /etc/kube-proxy/kubeconfig
