addresses:
- 198.51.100.11
api: https://198.51.100.11:6443
certLifetime: 8760h0m0s
cluster: site
hosting: self-hosted
keyAlgorithm: ecdsa-p256
kubernetes: 1.36.8
name: master-1
