# What RBAC and NodeRestriction leave open to whoever holds one node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: render-nodes
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: from-a-node
      expression: >-
        'system:nodes' in request.userInfo.groups || request.userInfo.username in
        ['system:serviceaccount:kube-system:flannel', 'system:serviceaccount:kube-system:cloud-node-manager']
  variables:
    - {name: label, expression: "'node.kubernetes.io/control-plane'"}
    - {name: masters, expression: "[{{ range $i, $node := .ControlPlaneNodes }}{{ if $i }}, {{ end }}'{{ $node.Name }}'{{ end }}]"}
  validations:
    - message: a node's agent may change only its own Node
      reason: Forbidden
      expression: >-
        'system:nodes' in request.userInfo.groups ||
        object.metadata.name in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
    - message: only a node in controlPlane.nodes may take the masters' label; for a new master, run `render apply`
      reason: Forbidden
      expression: >-
        object.metadata.name in variables.masters || !object.metadata.?labels[?variables.label].hasValue() ||
        oldObject != null && oldObject.metadata.?labels[?variables.label].hasValue()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: render-nodes
spec:
  policyName: render-nodes
  validationActions: [Deny]
