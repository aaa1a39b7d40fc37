apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: kube-apiserver}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --audit-policy-file=/etc/kubernetes/pki/kube-apiserver/audit-policy.yaml}
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --audit-log-path=/var/log/kubernetes/audit/audit.log}
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --audit-log-maxsize=100}
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --audit-log-maxbackup=10}
      - {op: add, path: /spec/template/spec/containers/0/command/-, value: --audit-log-maxage=30}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: audit, mountPath: /var/log/kubernetes/audit}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: audit, hostPath: {path: /var/log/kubernetes/audit, type: DirectoryOrCreate}}
