# The provider in the Terraform Registry's layout, and the same program as a kubectl plugin, with its manifest for krew.
version: 2
project_name: terraform-provider-aiinfra
builds:
  - &build
    id: provider
    env: [CGO_ENABLED=0]
    mod_timestamp: "{{ .CommitTimestamp }}"
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    binary: "{{ .ProjectName }}_v{{ .Version }}"
  - <<: *build
    id: plugin
    binary: kubectl-aiinfra
archives:
  - id: provider
    ids: [provider]
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
  - id: plugin
    ids: [plugin]
    formats: [tar.gz]
    name_template: "kubectl-aiinfra_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
krews:
  - name: aiinfra
    ids: [plugin]
    short_description: Say what a change will break on a GPU cluster
    description: Checks Terraform plans, manifests and drains against the pods that run, and explains why a job waits. It only reads.
    skip_upload: true
checksum:
  # This list is the Registry's. The manifest for krew has the sums of the plugin's archives.
  ids: [provider]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files:
    - &manifest
      glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]
release:
  extra_files:
    - *manifest
    - glob: dist/krew/aiinfra.yaml
snapshot:
  # Terraform picks a pre-release version only when it is asked for by name.
  version_template: "{{ incpatch .Version }}"
changelog:
  disable: true
