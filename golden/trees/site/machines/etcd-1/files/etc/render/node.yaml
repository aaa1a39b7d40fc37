addresses:
- 198.51.100.5
cluster: site
etcd: true
name: etcd-1
