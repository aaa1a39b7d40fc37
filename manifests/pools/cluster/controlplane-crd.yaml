# Cluster API drains a Node, and removes it, only in a cluster whose control plane it knows of.
# With no status subresource, the one object of this kind can say so itself.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rendercontrolplanes.controlplane.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1}
spec:
  group: controlplane.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: RenderControlPlane, plural: rendercontrolplanes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Tells Cluster API that the control plane is up, and is not its to manage.
          type: object
          properties:
            status:
              type: object
              properties:
                externalManagedControlPlane: {type: boolean}
                initialization:
                  type: object
                  properties:
                    controlPlaneInitialized: {type: boolean}
