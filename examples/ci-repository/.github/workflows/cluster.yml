name: cluster

on:
  pull_request:
    paths: ["cluster/**"]
  push:
    branches: [main]
    paths: ["cluster/**"]

permissions:
  contents: read
  pull-requests: write

jobs:
  cluster:
    runs-on: ubuntu-latest
    concurrency: cluster
    env:
      KUBECONFIG: ${{ github.workspace }}/kubeconfig
      KUBE_CONFIG_PATH: ${{ github.workspace }}/kubeconfig
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
        with:
          repository: ${{ vars.PROVIDER_REPOSITORY }}
          ref: ${{ vars.PROVIDER_REF }}
          token: ${{ secrets.PROVIDER_TOKEN }}
      - run: printenv CONTENT > "$KUBECONFIG" && terraform -chdir=cluster init && terraform -chdir=cluster plan -out=plan.out
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
      - name: Say what the plan will break
        if: github.event_name == 'pull_request'
        shell: bash
        run: |
          status=0
          terraform -chdir=cluster show -json plan.out | kubectl aiinfra check --plan - --format markdown > comment.md || status=$?
          if [ -s comment.md ]; then gh pr comment "$NUMBER" --body-file comment.md; fi
          exit "$status"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - name: Apply on merge
        if: github.event_name == 'push'
        run: terraform -chdir=cluster apply plan.out
