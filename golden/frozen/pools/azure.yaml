# Each OS with its defaults, and pinned downloads.
apiVersion: renderer/v1
kind: ClusterConfig
name: shop
kubernetes: 1.36.1
api: {endpoint: api.example.com}
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com]
platform:
  azure:
    location: northeurope
    subscriptionID: 01234567-89ab-cdef-0123-456789abcdef
    tenantID: 11234567-89ab-cdef-0123-456789abcdef
    clientID: 21234567-89ab-cdef-0123-456789abcdef
    resourceGroup: shop
    vnet: shop
    subnet: nodes
    securityGroup: nodes
delivery: {url: "https://config.example.com:22623"}
network: {provider: none, manifests: [every-key/cni.yaml]}
controlPlane:
  nodes: [{name: m0, address: 10.0.0.10}]
downloads:
  sha256:
    kubelet: {amd64: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
    cniPlugins: {amd64: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
machineDefaults:
  azure: {vmSize: Standard_D2s_v5}
pools:
  - {name: flatcar}
  - {name: coreos, os: fedora-coreos, azure: {image: "a:b:c:d"}}
  - {name: ubuntu, os: ubuntu, azure: {tags: {team: data}}}
