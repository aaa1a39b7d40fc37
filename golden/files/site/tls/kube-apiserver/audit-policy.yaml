# Who did what to which object, but never an object's contents.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*, /version]
  - level: None
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
  - level: None
    userGroups: [system:nodes, render:guards]
    verbs: [get, list, watch]
    resources:
      - {group: "", resources: [nodes, pods, configmaps]}
  - level: Metadata
