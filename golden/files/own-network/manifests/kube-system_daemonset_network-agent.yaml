apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: network-agent
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app: network-agent
  template:
    metadata:
      labels:
        app: network-agent
    spec:
      containers:
      - image: registry.example.com/network-agent:1
        name: agent
      hostNetwork: true
      tolerations:
      - operator: Exists
