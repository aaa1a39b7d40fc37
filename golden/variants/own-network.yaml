# The user's own network in place of flannel and kube-proxy.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: solo-1, address: 198.51.100.10}
network: {provider: none, kubeProxy: none, manifests: [own-network]}
