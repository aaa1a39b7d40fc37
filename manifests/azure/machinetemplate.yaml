{{- $m := .Azure.Resolve .Machine -}}
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: {{ quote .Deployment.Name }}
  namespace: {{ .Namespace }}
  labels: {cluster.x-k8s.io/cluster-name: {{ quote .Name }}, node.kubernetes.io/pool: {{ quote .Pool }}}
spec:
  template:
    spec:
      vmSize: {{ $m.VMSize }}
      image:
        {{- with $m.Marketplace }}
        marketplace: {publisher: {{ index . 0 | quote }}, offer: {{ index . 1 | quote }}, sku: {{ index . 2 | quote }}, version: {{ index . 3 | quote }}}
        {{- else }}
        id: {{ quote $m.Image }}
        {{- end }}
      osDisk:
        osType: Linux
        diskSizeGB: {{ $m.RootVolume.Size.GiB }}
        cachingType: ReadWrite
        managedDisk: {storageAccountType: {{ $m.RootVolume.Type }}}
      {{- with $m.DataDisks }}
      dataDisks:
        {{- range . }}
        - nameSuffix: data{{ .LUN }}
          lun: {{ .LUN }}
          diskSizeGB: {{ .Size.GiB }}
          cachingType: {{ if .Uncached }}None{{ else }}ReadOnly{{ end }}
          managedDisk: {storageAccountType: {{ .Type }}}
        {{- end }}
      {{- end }}
      networkInterfaces:
        - {subnetName: {{ quote .Azure.Subnet }}, privateIPConfigs: 1}
      {{- with $m.Tags }}
      additionalTags: {{ mustToRawJson . }}
      {{- end }}
      {{- if $m.Spot }}
      spotVMOptions: {evictionPolicy: Delete{{ with $m.SpotMaxPrice }}, maxPrice: {{ quote . }}{{ end }}}
      {{- end }}
      {{- with .Azure.SSHKey .SSHKeys }}
      sshPublicKey: {{ b64enc . }}
      {{- end }}
      # That extension waits for a file that only kubeadm's bootstrap provider writes.
      disableVMBootstrapExtension: true
