addresses:
- 198.51.100.5
certLifetime: 8760h0m0s
cluster: site
etcd: true
keyAlgorithm: ecdsa-p256
kubernetes: 1.36.8
name: etcd-1
