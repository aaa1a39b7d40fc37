# Three masters behind one name, and a pool of three workers.
apiVersion: renderer/v1
kind: ClusterConfig
name: rack
kubernetes: "1.34"
api:
  endpoint: api.rack.example.com
sshKeys:
  # Put your own here. Nobody has the private half of this one.
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com
controlPlane:
  nodes:
    - {name: master-1, address: 198.51.100.11}
    - {name: master-2, address: 198.51.100.12}
    - {name: master-3, address: 198.51.100.13}
pools:
  - name: general
    labels:
      example.com/rack: r1
    nodes:
      - {name: worker-1, address: 198.51.100.21}
      - {name: worker-2, address: 198.51.100.22}
      - {name: worker-3, address: 198.51.100.23}
