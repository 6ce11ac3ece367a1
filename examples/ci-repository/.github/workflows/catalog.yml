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
      - run: terraform -chdir=check init && terraform -chdir=check apply -auto-approve
      - name: Post the report
        run: terraform -chdir=check output -raw markdown | gh pr comment "$NUMBER" --body-file -
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - name: Fail unless every offer passes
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
      - run: printenv CONTENT > "$KUBE_CONFIG_PATH" && terraform -chdir=deploy init
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
      - name: Apply on merge
        if: github.event_name == 'push'
        run: terraform -chdir=deploy apply -auto-approve
      - name: Nightly plan
        if: github.event_name == 'schedule'
        run: AIINFRA_FAIL_ON=no_fit,degraded terraform -chdir=deploy plan -detailed-exitcode
