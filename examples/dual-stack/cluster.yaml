# IPv4 and IPv6, with flags, machine settings, an overlay and an add-on.
apiVersion: renderer/v1
kind: ClusterConfig
name: dual
kubernetes: "1.37"
api:
  endpoint: api.dual.example.com:443
  extraSANs: [k8s.example.com]
network:
  podCIDR: [10.64.0.0/14, "fd00:64::/56"]
  serviceCIDR: [10.96.0.0/16, "fd00:96::/112"]
  clusterDomain: dual.internal
  mtu: 9000
  kubeProxy: nftables
controlPlane:
  nodes:
    - {name: master-1, address: [198.51.100.11, "2001:db8::11"]}
  apiServer:
    extraArgs: [--max-requests-inflight=800]
machineDefaults:
  files:
    - path: /etc/sysctl.d/90-inotify.conf
      contents: |
        fs.inotify.max_user_instances = 1024
pools:
  - name: storage
    taints: [example.com/storage=true:NoSchedule]
    kubelet: {maxPods: 60}
    units:
      - {name: fstrim.timer, enabled: true}
overlays: [overlays/dns]
addons: [addons/hello]
