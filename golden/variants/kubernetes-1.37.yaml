# The row of 1.37 in the release table.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.37"
controlPlane:
  nodes:
    - {name: solo-1, address: 198.51.100.10}
