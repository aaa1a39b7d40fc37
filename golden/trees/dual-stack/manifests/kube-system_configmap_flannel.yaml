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
      "Network": "10.64.0.0/14",
      "EnableIPv6": true,
      "IPv6Network": "fd00:64::/56",
      "Backend": {"Type": "vxlan", "MTU": 9000}
    }
kind: ConfigMap
metadata:
  name: flannel
  namespace: kube-system
