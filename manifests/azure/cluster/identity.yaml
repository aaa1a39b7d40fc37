apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: {{ quote .Name }}
  namespace: {{ .Namespace }}
spec:
  type: UserAssignedMSI
  tenantID: {{ quote .Azure.TenantID }}
  clientID: {{ quote .Azure.ClientID }}
  allowedNamespaces: {list: [{{ .Namespace }}]}
