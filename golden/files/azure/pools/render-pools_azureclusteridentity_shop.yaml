apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: shop
  namespace: render-pools
spec:
  allowedNamespaces:
    list:
    - render-pools
  clientID: 21234567-89ab-cdef-0123-456789abcdef
  tenantID: 11234567-89ab-cdef-0123-456789abcdef
  type: UserAssignedMSI
