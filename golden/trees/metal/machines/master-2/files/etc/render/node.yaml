addresses:
- 198.51.100.12
api: https://198.51.100.12:6443
certLifetime: 8760h0m0s
cluster: rack
etcd: true
hosting: self-hosted
keyAlgorithm: ecdsa-p256
kubernetes: 1.34.13
name: master-2
