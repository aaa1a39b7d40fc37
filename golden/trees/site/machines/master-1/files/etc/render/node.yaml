addresses:
- 198.51.100.11
cluster: site
hosting: self-hosted
name: master-1
