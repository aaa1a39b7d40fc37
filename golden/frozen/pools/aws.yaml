# Each setting that reaches a pool's node config or template, on each OS. The files that it names are in the archive.
apiVersion: renderer/v1
kind: ClusterConfig
name: shop
kubernetes: "1.36"
api: {endpoint: "api.example.com:443"}
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com]
platform:
  aws: {region: eu-west-1, subnets: {eu-west-1a: subnet-0123456789abcdef0}, tags: {team: shop}}
delivery: {url: "https://config.example.com:22623"}
network: {clusterDomain: example.internal, kubeProxy: nftables}
controlPlane:
  featureGates: {EnvFiles: true}
  nodes: [{name: ip-10-0-0-10.eu-west-1.compute.internal, address: 10.0.0.10}]
images:
  mirror: registry.example.com/k8s
  credentials:
    - {registry: registry.example.com, username: nodes, password: {secretFile: site/registry-password.txt}}
    - {registry: docker.io, username: a, password: b}
downloads:
  mirror: https://files.example.com/k8s
proxy: {http: "http://ops:word@proxy.example.com:3128", https: "http://proxy.example.com:3128", noProxy: [.test]}
trustedCAs: [{file: every-key/ca.crt}]
machineDefaults:
  aws:
    image: ami-0123456789abcdef0
    instanceType: m7i.large
    instanceProfile: shop-worker
    securityGroups: [sg-0123456789abcdef0]
  labels: {a: b}
  taints: ["a=b:PreferNoSchedule"]
  files:
    - {path: /etc/a, mode: "0640", contents: a}
    - {path: /etc/b, contents: {secretFile: site/registry-password.txt}}
  units:
    - {name: a.service, enabled: true, contents: "[Service]\nExecStart=true\n[Install]\nWantedBy=multi-user.target\n"}
    - {name: kubelet.service, dropins: [{name: a.conf, contents: "[Unit]\n"}]}
    - {name: b.service, mask: true}
  kubelet: {maxPods: 60, extraArgs: [--v=2]}
  containerd: {sandbox_image: "example.com/pause:1", max_concurrent_downloads: 5}
  updates: {reboot: "Sun 02:00", window: 1h}
pools:
  - {name: flatcar, tokenGeneration: 1}
  - {name: coreos, os: fedora-coreos, arch: arm64, aws: {instanceType: m7g.large, rootVolume: {size: 80Gi, type: gp2}}}
  - {name: ubuntu, os: ubuntu}
