# What every cloud shares: a controller manager on the masters, to which a platform's overlay gives its image and flags.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml, daemonset.yaml]
patches:
  # A node's name need not resolve.
  - target: {kind: DaemonSet, name: kube-apiserver}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: "--kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname"}
  - target: {kind: DaemonSet, name: kube-controller-manager}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --cloud-provider=external}
  # So that DNS is there for whatever has to mend the controller manager.
  - target: {kind: Deployment, name: coredns}
    patch: |
      - op: add
        path: /spec/template/spec/tolerations/-
        value: {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists, effect: NoSchedule}
