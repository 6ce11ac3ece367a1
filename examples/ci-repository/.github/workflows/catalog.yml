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
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
        with:
          repository: ${{ vars.PROVIDER_REPOSITORY }}
          ref: ${{ vars.PROVIDER_REF }}
          token: ${{ secrets.PROVIDER_TOKEN }}
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: .base
      - name: Report on the base branch
        run: |
          terraform -chdir=.base/check init
          terraform -chdir=.base/check apply -auto-approve
          terraform -chdir=.base/check output -raw json > .base/report.json
      - run: terraform -chdir=check init && terraform -chdir=check apply -auto-approve -var baseline=../.base/report.json
      - name: Post the report
        run: terraform -chdir=check output -raw markdown | gh pr comment "$NUMBER" --body-file -
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - name: Fail unless every offer and job passes
        run: test "$(terraform -chdir=check output -raw passes)" = true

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
          token: ${{ secrets.PROVIDER_TOKEN }}
      - run: printenv CONTENT > "$KUBE_CONFIG_PATH" && terraform -chdir=deploy init
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
      - name: Apply on merge
        if: github.event_name == 'push'
        run: terraform -chdir=deploy apply -auto-approve
      - name: Nightly plan
        if: github.event_name == 'schedule'
        run: AIINFRA_FAIL_ON=no_fit,degraded terraform -chdir=deploy plan -detailed-exitcode
