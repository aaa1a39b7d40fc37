apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1
  name: rendercontrolplanes.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    kind: RenderControlPlane
    plural: rendercontrolplanes
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Tells Cluster API that the control plane is up, and is not its
          to manage.
        properties:
          status:
            properties:
              externalManagedControlPlane:
                type: boolean
              initialization:
                properties:
                  controlPlaneInitialized:
                    type: boolean
                type: object
            type: object
        type: object
    served: true
    storage: true
