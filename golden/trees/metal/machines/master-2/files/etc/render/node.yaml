addresses:
- 198.51.100.12
cluster: rack
etcd: true
hosting: self-hosted
name: master-2
