# Nothing promises that the names of bare-metal nodes resolve, so kubelets are dialled by address.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: kube-apiserver}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
