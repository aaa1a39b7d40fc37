addresses:
- 198.51.100.11
cluster: rack
etcd: true
hosting: self-hosted
name: master-1
