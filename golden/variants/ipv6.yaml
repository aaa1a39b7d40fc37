# IPv6 alone.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: solo-1, address: "2001:db8::10"}
network: {podCIDR: "fd00:2::/56", serviceCIDR: "fd00:3::/112"}
