addresses:
- 198.51.100.10
cluster: solo
etcd: true
hosting: self-hosted
name: solo-1
