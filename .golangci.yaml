version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      rules:
        describe-layer:
          files:
            - "**/pkg/internal/diag/*.go"
            - "**/pkg/internal/release/*.go"
            - "**/pkg/internal/config/*.go"
            - "**/pkg/internal/schema/*.go"
            - "**/pkg/internal/platform/*.go"
            - "**/pkg/internal/cluster/*.go"
            - "**/pkg/internal/host/*.go"
            - "**/pkg/internal/asset/*.go"
            - "**/pkg/internal/durable/*.go"
            - "**/pkg/internal/progress/*.go"
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/render, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/tmpl, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/overlay, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/object, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/staticpod, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/machine, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/pki, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/secrets, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/outdir, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/diff, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/certs, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/kube, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/apply, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/boot, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/guard, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/renew, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/install, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/serve, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/member, desc: imports run one way}
        render-layer:
          files:
            - "**/pkg/internal/render/*.go"
            - "**/pkg/internal/tmpl/*.go"
            - "**/pkg/internal/overlay/*.go"
            - "**/pkg/internal/object/*.go"
            - "**/pkg/internal/staticpod/*.go"
            - "**/pkg/internal/machine/*.go"
            - "**/pkg/internal/pki/*.go"
            - "**/pkg/internal/secrets/*.go"
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/outdir, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/diff, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/certs, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/kube, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/apply, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/boot, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/guard, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/renew, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/install, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/serve, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/member, desc: imports run one way}
        keep-layer:
          files:
            - "**/pkg/internal/outdir/*.go"
            - "**/pkg/internal/diff/*.go"
            - "**/pkg/internal/certs/*.go"
          deny:
            - {pkg: github.com/renderer/renderer/pkg/internal/kube, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/apply, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/boot, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/guard, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/renew, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/install, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/serve, desc: imports run one way}
            - {pkg: github.com/renderer/renderer/pkg/internal/member, desc: imports run one way}
        flags-and-streams:
          files: ["**/pkg/internal/**", "!$test"]
          deny:
            - {pkg: github.com/spf13, desc: only pkg/cli knows flags}
            - {pkg: github.com/renderer/renderer/pkg/cli, desc: imports run one way}
        kustomize:
          files: [$all, "!**/pkg/internal/overlay/*.go"]
          deny:
            - {pkg: sigs.k8s.io/kustomize, desc: only overlay imports kustomize}
        ignition:
          files: [$all, "!$test", "!**/pkg/internal/machine/*.go", "!**/e2e/**"]
          deny:
            - {pkg: github.com/coreos/ignition, desc: only machine imports Ignition's types}
        client-go:
          files: [$all, "!$test", "!**/pkg/internal/kube/*.go", "!**/e2e/**"]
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
