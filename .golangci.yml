version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, nilerr, nolintlint, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [(net/http.ResponseWriter).Write]
    # Imports point down the table in CONTRIBUTING.md. Each rule keeps one row from the rows below it.
    depguard:
      rules:
        terraform-stays-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/acceptance/**"]
          deny:
            - {pkg: github.com/hashicorp/terraform-plugin-framework, desc: only package provider knows Terraform}
            - {pkg: github.com/hashicorp/terraform-plugin-go, desc: only package provider knows Terraform}
        no-io-in-the-check:
          files: ["**/internal/{fit,spec,rules,explain,suggest,wording,reason,search,machine,fleet}/**", "!$test"]
          deny:
            - {pkg: os, desc: the check does no I/O}
            - {pkg: net, desc: the check does no I/O}
            - {pkg: k8s.io/client-go, desc: the check does no I/O}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/kube, desc: the check does no I/O}
        below-provider:
          files: ["**/internal/{report,change,diagnose,workload,backend,admission,catalog,aihc,eflo,sheet,live,snapshot,manifest,publish,testjob,cloud,explain,rules,overview,kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/provider, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/command, desc: imports point down}
        below-report:
          files: ["**/internal/{workload,backend,admission,catalog,aihc,eflo,sheet,live,snapshot,manifest,publish,testjob,cloud,explain,rules,overview,kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/report, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/change, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/diagnose, desc: imports point down}
        below-workload:
          files: ["**/internal/{backend,admission,catalog,aihc,eflo,sheet,live,snapshot,manifest,publish,testjob,cloud,explain,rules,overview,kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/workload, desc: imports point down}
        below-backend:
          files: ["**/internal/{admission,catalog,aihc,eflo,sheet,live,snapshot,manifest,publish,testjob,cloud,explain,rules,overview,kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/backend, desc: imports point down}
        below-admission:
          files: ["**/internal/{publish,testjob,cloud,explain,rules,overview,kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/admission, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/catalog, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/aihc, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/eflo, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/sheet, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/live, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/snapshot, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/manifest, desc: imports point down}
        below-publish:
          files: ["**/internal/{kube,inventory,suggest,fleet,fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/publish, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/testjob, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/cloud, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/explain, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/rules, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/overview, desc: imports point down}
        below-kube:
          files: ["**/internal/{fit,reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/kube, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/inventory, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/suggest, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/fleet, desc: imports point down}
        below-fit:
          files: ["**/internal/{reason,search,machine,wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/fit, desc: imports point down}
        below-reason:
          files: ["**/internal/{wording,pool,textfile,lazy,finding,spec}/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/reason, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/search, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/machine, desc: imports point down}
        below-wording:
          files: ["**/internal/spec/**", "!$test"]
          deny:
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/wording, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/pool, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/textfile, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/lazy, desc: imports point down}
            - {pkg: github.com/aiinfra/terraform-provider-aiinfra/internal/finding, desc: imports point down}

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines: {max-len: 140, tab-len: 4, reformat-tags: false}
  exclusions:
    # A row of a test's table reads best on one line.
    paths: [_test\.go]
