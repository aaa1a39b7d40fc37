# A second copy on the only node would survive nothing that the first does not.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: coredns}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
