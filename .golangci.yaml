version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      rules:
        # Imports run down: node, operate, build, model, base. Neither of the first two imports build.
        node:
          files: ["**/pkg/internal/**", "!**/pkg/internal/node/**"]
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/node, desc: only node imports node}
        operate:
          files: ["**/pkg/internal/{build,model,base}/**"]
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/operate, desc: only node and operate import operate}
        build:
          files: ["**/pkg/internal/**", "!**/pkg/internal/build/**"]
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/build, desc: only build imports build}
        # These keep a subject or a library in one place.
        kubernetes:
          files: ["**/pkg/internal/base/**"]
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/model, desc: base knows no Kubernetes}
            - {pkg: k8s.io, desc: base knows no Kubernetes}
        flags-and-streams:
          files: ["**/pkg/internal/**", "!$test"]
          deny:
            - {pkg: github.com/spf13, desc: only pkg/cli knows flags}
            - {pkg: github.com/renderer/renderer/pkg/cli, desc: imports run one way}
        kustomize:
          files: [$all, "!**/pkg/internal/build/overlay/**"]
          deny:
            - {pkg: sigs.k8s.io/kustomize, desc: only overlay imports kustomize}
        ignition:
          files: [$all, "!$test", "!**/pkg/internal/model/machine/**", "!**/pkg/internal/build/fragment/**", "!**/e2e/**"]
          deny:
            - {pkg: github.com/coreos/ignition, desc: only machine and fragment import Ignition's types}
        client-go:
          files: [$all, "!$test", "!**/pkg/internal/operate/kube/**", "!**/e2e/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: only kube imports client-go}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/renderer/renderer]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
