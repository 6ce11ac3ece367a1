name: catalog

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "0 3 * * *"

permissions:
  contents: read

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
        with:
          repository: ${{ vars.PROVIDER_REPOSITORY }}
          ref: ${{ vars.PROVIDER_REF }}
      - run: terraform -chdir=check init && terraform -chdir=check plan

  cluster:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    concurrency: catalog
    env:
      KUBE_CONFIG_PATH: ${{ github.workspace }}/kubeconfig
      TF_VAR_kubeconfig: ${{ github.workspace }}/kubeconfig
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
        with:
          repository: ${{ vars.PROVIDER_REPOSITORY }}
          ref: ${{ vars.PROVIDER_REF }}
      - run: printenv CONTENT > "$KUBE_CONFIG_PATH" && terraform -chdir=deploy init
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
      - name: Apply on merge
        if: github.event_name == 'push'
        run: terraform -chdir=deploy apply -auto-approve
      - name: Nightly strict plan
        if: github.event_name == 'schedule'
        run: AIINFRA_STRICT=true terraform -chdir=deploy plan -detailed-exitcode
