apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: render-nodes
spec:
  matchConditions:
  - expression: '''system:nodes'' in request.userInfo.groups || request.userInfo.username
      in [''system:serviceaccount:kube-system:flannel'', ''system:serviceaccount:kube-system:cloud-node-manager'']'
    name: from-a-node
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - nodes
      - nodes/status
  validations:
  - expression: '''system:nodes'' in request.userInfo.groups || object.metadata.name
      in request.userInfo.?extra[?''authentication.kubernetes.io/node-name''].orValue([])'
    message: a node's agent may change only its own Node
    reason: Forbidden
  - expression: object.metadata.name in variables.masters || !object.metadata.?labels[?variables.label].hasValue()
      || oldObject != null && oldObject.metadata.?labels[?variables.label].hasValue()
    message: only a node in controlPlane.nodes may take the masters' label; for a
      new master, run `render apply`
    reason: Forbidden
  variables:
  - expression: '''node.kubernetes.io/control-plane'''
    name: label
  - expression: '[''solo-1'']'
    name: masters
