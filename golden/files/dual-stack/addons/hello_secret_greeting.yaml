apiVersion: v1
kind: Secret
metadata:
  name: greeting
  namespace: hello
stringData:
  text: <secret>
