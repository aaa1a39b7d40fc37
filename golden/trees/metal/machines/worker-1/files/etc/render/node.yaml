addresses:
- 198.51.100.21
cluster: rack
name: worker-1
