apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
data:
  config.yaml: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: {{ .KubeProxy }}
    bindAddress: {{ quote .Wildcard }}
    clusterCIDR: {{ join "," .PodCIDR | quote }}
    clientConnection:
      kubeconfig: /etc/kube-proxy/kubeconfig
  # It is what makes the API's Service work, so it cannot use that Service.
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: default
    contexts:
      - {name: default, context: {cluster: default, user: default}}
    clusters:
      - name: default
        cluster:
          server: {{ .Endpoint.URL }}
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: default
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
