addresses:
- 198.51.100.22
cluster: rack
name: worker-2
