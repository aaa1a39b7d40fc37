# Images and downloads from mirrors, on arm64.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: solo-1, address: 198.51.100.10}
machineDefaults: {arch: arm64}
images: {mirror: "registry.example.com:5000/k8s"}
downloads: {mirror: "https://files.example.com/k8s"}
