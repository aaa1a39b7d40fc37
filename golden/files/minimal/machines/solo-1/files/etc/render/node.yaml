addresses:
- 198.51.100.10
api: https://198.51.100.10:6443
certLifetime: 8760h0m0s
cluster: solo
etcd: true
hosting: self-hosted
keyAlgorithm: ecdsa-p256
kubernetes: 1.34.13
name: solo-1
