version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, nilerr, nolintlint, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [(net/http.ResponseWriter).Write]
    # Imports point down the table in CONTRIBUTING.md: each folder is denied to those below it.
    depguard:
      rules:
        terraform-stays-in-provider:
          files: ["**/internal/**", "!**/internal/{provider,test}/**"]
          deny:
            - {pkg: github.com/hashicorp/terraform-plugin-framework, desc: only package provider knows Terraform}
            - {pkg: github.com/hashicorp/terraform-plugin-go, desc: only package provider knows Terraform}
        no-io-in-the-check:
          files: ["**/internal/{engine,cluster/rules,base/spec,base/wording}/**", "!$test"]
          deny:
            - {pkg: os, desc: the check does no I/O}
            - {pkg: net, desc: the check does no I/O}
            - {pkg: k8s.io/client-go, desc: the check does no I/O}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube, desc: the check does no I/O}
        below-provider:
          files: ["**/internal/{app,catalog,cluster,engine,base}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/provider, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/command, desc: imports point down}
        below-app:
          files: ["**/internal/{catalog,cluster,engine,base}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/app, desc: imports point down}
        below-catalog:
          files: ["**/internal/{cluster,engine,base}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/catalog, desc: imports point down}
        below-cluster:
          files: ["**/internal/{engine,base}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/cluster, desc: imports point down}
        below-engine:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/engine, desc: imports point down}

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines: {max-len: 140, tab-len: 4, reformat-tags: false}
  exclusions:
    # A row of a test's table reads best on one line.
    paths: [_test\.go]
