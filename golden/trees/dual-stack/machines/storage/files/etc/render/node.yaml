api: https://api.dual.example.com:443
cluster: dual
kubernetes: 1.37.4
name: storage
