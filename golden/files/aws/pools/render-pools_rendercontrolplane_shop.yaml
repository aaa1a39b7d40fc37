apiVersion: controlplane.cluster.x-k8s.io/v1
kind: RenderControlPlane
metadata:
  name: shop
  namespace: render-pools
status:
  externalManagedControlPlane: true
  initialization:
    controlPlaneInitialized: true
