# A master and three workers on one host's default network. docs/how-to/libvirt.md has the steps.
apiVersion: renderer/v1
kind: ClusterConfig
name: desk
kubernetes: "1.36"
sshKeys:
  # Put your own here. Nobody has the private half of this one.
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIM09uDvno+8clLqhE8rO35ZlJFNMWJfxFirvE/9R+dcH you@example.com
platform:
  libvirt: {directory: /var/lib/libvirt/images/desk}
machineDefaults:
  libvirt: {image: /var/lib/libvirt/images/flatcar_production_qemu_image.img}
controlPlane:
  libvirt: {memory: 4Gi}
  nodes:
    - {name: master-1, address: 192.168.122.10}
pools:
  - name: web
    replicas: 2
  - name: ubuntu
    os: ubuntu
    libvirt: {image: /var/lib/libvirt/images/noble-server-cloudimg-amd64.img}
