# A stopping API server fails /readyz but goes on serving until the load balancer has
# noticed, and clients drift back to it once it has returned.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: kube-apiserver}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --shutdown-delay-duration=15s
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --goaway-chance=0.001
      - op: add
        path: /spec/template/spec/terminationGracePeriodSeconds
        value: 45
