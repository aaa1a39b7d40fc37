addresses:
- 198.51.100.11
- 2001:db8::11
cluster: dual
etcd: true
hosting: self-hosted
name: master-1
