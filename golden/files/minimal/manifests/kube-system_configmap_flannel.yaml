apiVersion: v1
data:
  cni.conflist: |
    {
      "cniVersion": "0.4.0",
      "name": "pods",
      "plugins": [
        {"type": "flannel", "delegate": {"isDefaultGateway": true, "hairpinMode": true}},
        {"type": "portmap", "capabilities": {"portMappings": true}}
      ]
    }
  net-conf.json: |
    {
      "Network": "10.2.0.0/16",
      "Backend": {"Type": "vxlan"}
    }
kind: ConfigMap
metadata:
  name: flannel
  namespace: kube-system
