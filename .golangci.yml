version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, nilerr, nolintlint, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [(net/http.ResponseWriter).Write]
    # Imports point down: provider, backend, the rest, then fit and spec.
    depguard:
      rules:
        terraform-stays-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/acceptance/**"]
          deny:
            - {pkg: github.com/hashicorp/terraform-plugin, desc: only package provider knows Terraform}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/provider, desc: imports point down}
        backend-is-for-provider:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/backend/**", "!**/internal/acceptance/**"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/backend, desc: imports point down}
        no-io-at-the-bottom:
          files: ["**/internal/fit/**", "**/internal/spec/**", "!$test"]
          deny:
            - {pkg: os, desc: fit and spec do no I/O}
            - {pkg: net, desc: fit and spec do no I/O}
            - {pkg: k8s.io/client-go, desc: fit and spec do no I/O}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/kube, desc: imports point down}
formatters:
  enable: [gofmt, goimports]
