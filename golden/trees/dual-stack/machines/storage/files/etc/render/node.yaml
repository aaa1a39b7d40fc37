cluster: dual
name: storage
