apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
resolvConf: {{ .OS.ResolvConf }}
volumePluginDir: {{ .OS.VolumePlugins }}
staticPodPath: /etc/kubernetes/manifests
{{- if .Joins }}
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /etc/kubernetes/pki/kubelet/ca.crt}
authorization: {mode: Webhook}
clusterDNS: [{{ quote .DNSAddress }}]
clusterDomain: {{ quote .ClusterDomain }}
serverTLSBootstrap: true
# A control-plane node's kubelet has a certificate from the start, since it has to work while no controller does.
rotateCertificates: {{ not .ControlPlane }}
{{- else }}
# On a dedicated etcd node it only runs that static pod. It has no API to ask, and so serves nobody.
enableServer: false
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
{{- end }}
