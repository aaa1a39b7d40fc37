{{- define "volume" -}}
size: {{ .Size.GiB }}, type: {{ .Type }}, encrypted: {{ .Encrypted }}
{{- with .IOPS }}, iops: {{ . }}{{ end }}
{{- with .Throughput }}, throughput: {{ . }}{{ end }}
{{- end -}}
{{- $m := .AWS.Resolve .Machine -}}
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: {{ quote .Deployment.Name }}
  namespace: {{ .Namespace }}
  labels: {cluster.x-k8s.io/cluster-name: {{ quote .Name }}, node.kubernetes.io/pool: {{ quote .Pool }}}
spec:
  template:
    spec:
      ami: {id: {{ $m.Image }}}
      instanceType: {{ $m.InstanceType }}
      {{- with $m.InstanceProfile }}
      iamInstanceProfile: {{ quote . }}
      {{- end }}
      subnet: {id: {{ index .AWS.Subnets .Deployment.Zone }}}
      additionalSecurityGroups:
        {{- range $m.SecurityGroups }}
        - id: {{ . }}
        {{- end }}
      {{- with $m.Tags }}
      additionalTags: {{ mustToRawJson . }}
      {{- end }}
      rootVolume: { {{- template "volume" $m.RootVolume -}} }
      {{- with $m.DataDisks }}
      nonRootVolumes:
        {{- range . }}
        - {deviceName: {{ .Device }}, {{ template "volume" . }}}
        {{- end }}
      {{- end }}
      {{- if $m.Spot }}
      spotMarketOptions: { {{- with $m.SpotMaxPrice }}maxPrice: {{ quote . }}{{ end -}} }
      {{- end }}
      # One hop keeps the user data and the instance's role from pods that are not on the host's network.
      instanceMetadataOptions: {httpEndpoint: enabled, httpTokens: required, httpPutResponseHopLimit: 1}
      # The node config has the SSH keys.
      sshKeyName: ""
      # The bytes go to EC2 as they are.
      uncompressedUserData: true
      {{- if .CloudInit }}
      cloudInit: {insecureSkipSecretsManager: true}
      {{- else }}
      ignition: {version: "3.4", storageType: UnencryptedUserData}
      {{- end }}
