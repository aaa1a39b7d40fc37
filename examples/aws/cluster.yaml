# Three masters that Terraform creates, and pools that Cluster API does. docs/how-to/aws.md has the steps.
apiVersion: renderer/v1
kind: ClusterConfig
name: shop
kubernetes: "1.36"
api:
  endpoint: api.shop.example.com
sshKeys:
  # Put your own here. Nobody has the private half of this one.
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com
platform:
  aws:
    region: eu-west-1
    subnets:
      eu-west-1a: subnet-0123456789abcdef0
      eu-west-1b: subnet-0123456789abcdef1
      eu-west-1c: subnet-0123456789abcdef2
    tags: {team: shop}
delivery:
  url: s3://shop-node-configs/shop
controlPlane:
  nodes:
    - {name: ip-10-0-0-10.eu-west-1.compute.internal, address: 10.0.0.10}
    - {name: ip-10-0-1-10.eu-west-1.compute.internal, address: 10.0.1.10}
    - {name: ip-10-0-2-10.eu-west-1.compute.internal, address: 10.0.2.10}
machineDefaults:
  aws:
    image: ami-0123456789abcdef0
    instanceType: m7i.large
    instanceProfile: shop-worker
    securityGroups: [sg-0123456789abcdef0]
pools:
  - name: web
    replicas: 4
    maxSurge: 50%
    overlays: [overlays/drain]
  - name: jobs
    autoscale: {min: 0, max: 9}
    zones: [eu-west-1b, eu-west-1c]
    os: ubuntu
    taints: [example.com/jobs:NoSchedule]
    aws:
      image: ami-0123456789abcdef1
      spot: true
      dataDisks: [{size: 200Gi, throughput: 250}]
      tags: {team: data}
  - name: legacy
    managedBy: external
    replicas: 2
