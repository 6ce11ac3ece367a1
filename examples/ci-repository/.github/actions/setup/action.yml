name: Set up Terraform and the provider
description: The provider is in no registry, so it is built from its source.
inputs:
  repository:
    description: The provider's repository, as owner/name.
    required: true
  ref:
    description: The tag or commit to build.
    required: true
  token:
    description: A token that may read that repository, if it is private.
    default: ""
runs:
  using: composite
  steps:
    - uses: hashicorp/setup-terraform@v3
      with:
        terraform_wrapper: false
    - uses: actions/checkout@v4
      with:
        repository: ${{ inputs.repository }}
        ref: ${{ inputs.ref }}
        token: ${{ inputs.token || github.token }}
        persist-credentials: false
        path: .provider
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        check-latest: true
        cache-dependency-path: .provider/go.sum
    - run: make -C .provider install && echo "$PWD/.provider/bin" >> "$GITHUB_PATH"
      shell: bash
