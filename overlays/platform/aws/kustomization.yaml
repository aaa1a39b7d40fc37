# The image gets its tag from the release table.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: cloud-controller-manager}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/image, value: registry.k8s.io/provider-aws/cloud-controller-manager}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cloud-provider=aws}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cloud-config=/etc/cloud/cloud.conf}
