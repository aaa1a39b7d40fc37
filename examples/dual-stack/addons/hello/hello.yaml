apiVersion: v1
kind: Namespace
metadata:
  name: hello
---
apiVersion: v1
kind: Secret
metadata:
  name: greeting
  namespace: hello
stringData:
  text: a review tree leaves this out
