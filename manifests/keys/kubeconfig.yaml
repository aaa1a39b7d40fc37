apiVersion: v1
kind: Config
current-context: {{ quote .Context }}
contexts:
  - name: {{ quote .Context }}
    context: {cluster: {{ quote .Cluster }}, user: {{ quote .Context }}}
clusters:
  - name: {{ quote .Cluster }}
    cluster:
      server: {{ .Server }}
      certificate-authority{{ .Suffix }}: {{ .CA }}
users:
  - name: {{ quote .Context }}
    user:
      {{- if .Token }}
      token: {{ quote .Token }}
      {{- else }}
      client-certificate{{ .Suffix }}: {{ .Cert }}
      client-key{{ .Suffix }}: {{ .Key }}
      {{- end }}
