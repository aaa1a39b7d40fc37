api: https://198.51.100.11:6443
cluster: site
kubernetes: 1.36.8
name: arm
