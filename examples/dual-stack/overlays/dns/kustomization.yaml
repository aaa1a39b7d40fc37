apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replicas:
  - {name: coredns, count: 3}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: kube-apiserver, namespace: kube-system}
      spec:
        template:
          spec:
            containers:
              - name: kube-apiserver
                env:
                  - {name: GOMEMLIMIT, value: 2GiB}
