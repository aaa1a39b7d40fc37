apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: render-nodes
spec:
  policyName: render-nodes
  validationActions:
  - Deny
