apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
data:
  config.yaml: {{ quote .KubeProxyConfig }}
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
