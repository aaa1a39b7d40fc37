# The least that renders: one machine that runs everything.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: solo-1, address: 198.51.100.10}
