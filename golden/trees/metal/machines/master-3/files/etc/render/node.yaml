addresses:
- 198.51.100.13
api: https://198.51.100.13:6443
certLifetime: 8760h0m0s
cluster: rack
etcd: true
hosting: self-hosted
keyAlgorithm: ecdsa-p256
kubernetes: 1.34.13
name: master-3
