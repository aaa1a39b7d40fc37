apiVersion: v1
data:
  config.yaml: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    bindAddress: 0.0.0.0
    clientConnection:
      kubeconfig: /etc/kube-proxy/kubeconfig
    clusterCIDR: 10.2.0.0/16
    kind: KubeProxyConfiguration
    mode: iptables
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: default
    contexts:
      - {name: default, context: {cluster: default, user: default}}
    clusters:
      - name: default
        cluster:
          server: https://198.51.100.10:6443
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: default
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
