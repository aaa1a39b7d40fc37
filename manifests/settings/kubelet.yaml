apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /etc/kubernetes/pki/kubelet/ca.crt}
authorization: {mode: Webhook}
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [{{ quote .DNSAddress }}]
clusterDomain: {{ quote .ClusterDomain }}
resolvConf: {{ .OS.ResolvConf }}
volumePluginDir: {{ .OS.VolumePlugins }}
staticPodPath: /etc/kubernetes/manifests
serverTLSBootstrap: true
# A master's kubelet has a certificate from the start, since it has to work while no controller does.
rotateCertificates: {{ not .Master }}
