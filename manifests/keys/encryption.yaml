apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
{{- /* A plugin may be named only once. A resource has the providers of all its rules in turn, and the first writes. */}}
{{- with .DecryptOnly }}
  - resources: [{{ join ", " . }}]
    providers:
      - identity: {}
{{- end }}
  - resources: [{{ join ", " .Decrypted }}]
    providers:
{{- range .Providers }}
{{- if .Name }}
      - kms:
          apiVersion: v2
          name: {{ quote .Name }}
          endpoint: {{ quote .Endpoint }}
          {{- with .Timeout }}
          timeout: {{ . }}
          {{- end }}
{{- else }}
      - secretbox:
          keys:
          {{- range $.Keys }}
            - name: {{ .Name }}
              secret: {{ quote .Secret }}
          {{- end }}
{{- end }}
{{- end }}
{{- with .Resources }}
  - resources: [{{ join ", " . }}]
    providers:
      - identity: {}
{{- end }}
