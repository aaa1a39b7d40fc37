# Guards note here which revision of each control-plane pod has done its job, and which node is restarting programs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: known-good
  namespace: kube-system
