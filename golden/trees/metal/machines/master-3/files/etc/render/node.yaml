addresses:
- 198.51.100.13
cluster: rack
etcd: true
hosting: self-hosted
name: master-3
