# One master that Terraform creates, and pools that Cluster API does. docs/how-to/azure.md has the steps.
apiVersion: renderer/v1
kind: ClusterConfig
name: shop
kubernetes: "1.36"
api:
  endpoint: shop.northeurope.cloudapp.azure.com
sshKeys:
  # Put your own here. Nobody has the private half of this one.
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com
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
    tags: {team: shop}
delivery:
  url: https://config.shop.example.com:22623
controlPlane:
  nodes:
    - {name: master-1, address: 10.0.0.10}
machineDefaults:
  azure: {vmSize: Standard_D2s_v5}
pools:
  - name: web
    replicas: 4
    maxSurge: 2
    zones: ["1", "2", "3"]
  - name: jobs
    autoscale: {min: 0, max: 9}
    os: ubuntu
    arch: arm64
    azure:
      vmSize: Standard_D4ps_v5
      spot: true
      spotMaxPrice: 0.05
      dataDisks: [{size: 256Gi, type: Premium_LRS}]
