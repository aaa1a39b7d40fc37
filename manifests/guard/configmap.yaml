# Guards note here which revision of each control-plane pod has done its job.
apiVersion: v1
kind: ConfigMap
metadata:
  name: known-good
  namespace: kube-system
