addresses:
- 198.51.100.11
- 2001:db8::11
api: https://198.51.100.11:6443
certLifetime: 8760h0m0s
cluster: dual
etcd: true
hosting: self-hosted
keyAlgorithm: ecdsa-p256
kubernetes: 1.37.4
name: master-1
