addresses:
- 198.51.100.23
cluster: rack
name: worker-3
