apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: MachineDeployment}
    patch: |
      - {op: add, path: /spec/template/spec/deletion, value: {nodeDrainTimeoutSeconds: 600}}
