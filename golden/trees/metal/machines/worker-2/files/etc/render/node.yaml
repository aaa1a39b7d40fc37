addresses:
- 198.51.100.22
api: https://api.rack.example.com:6443
cluster: rack
kubernetes: 1.34.13
name: worker-2
