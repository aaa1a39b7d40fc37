# The images get their tag from the release table.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [node-manager.yaml]
patches:
  - target: {kind: DaemonSet, name: cloud-controller-manager}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/image, value: mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager}
      - {op: add, path: /spec/template/spec/containers/0/command, value: [cloud-controller-manager]}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cloud-provider=azure}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cloud-config=/etc/cloud/azure.json}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--controllers=*,-cloud-node"}
