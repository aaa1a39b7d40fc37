apiVersion: v1
kind: ConfigMap
metadata:
  name: flannel
  namespace: kube-system
data:
  net-conf.json: |
    {
      {{- with .IPv4 }}
      "Network": "{{ .Pods }}",
      {{- else }}
      "EnableIPv4": false,
      {{- end }}
      {{- with .IPv6 }}
      "EnableIPv6": true,
      "IPv6Network": "{{ .Pods }}",
      {{- end }}
      "Backend": {"Type": "vxlan"{{ with .MTU }}, "MTU": {{ . }}{{ end }}}
    }
  cni.conflist: |
    {
      "cniVersion": "0.4.0",
      "name": "pods",
      "plugins": [
        {"type": "flannel", "delegate": {"isDefaultGateway": true, "hairpinMode": true}},
        {"type": "portmap", "capabilities": {"portMappings": true}}
      ]
    }
