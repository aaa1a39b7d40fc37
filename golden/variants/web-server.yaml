# The renderer's image from a web server, with no registry.
apiVersion: renderer/v1
kind: ClusterConfig
name: solo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: solo-1, address: 198.51.100.10}
downloads:
  renderer:
    amd64:
      url: https://files.example.com/renderer-amd64.tar
      sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
