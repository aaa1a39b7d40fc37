apiVersion: controlplane.cluster.x-k8s.io/v1
kind: RenderControlPlane
metadata:
  name: {{ quote .Name }}
  namespace: {{ .Namespace }}
status:
  externalManagedControlPlane: true
  initialization: {controlPlaneInitialized: true}
