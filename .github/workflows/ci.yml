name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sandbox:
    name: Linters, tests and the demo
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade test runs the operator of the first release.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Get the CRDs of Argo Rollouts 1.9.1
        run: |
          mkdir "$RUNNER_TEMP/argo"
          curl --fail --silent --show-error --remote-name-all --output-dir "$RUNNER_TEMP/argo" \
            "https://raw.githubusercontent.com/argoproj/argo-rollouts/$COMMIT/manifests/crds/"{analysis-template,rollout}-crd.yaml
        env:
          COMMIT: b6bd3bcf8f60d717a98763d26acc983db7f97cb0
      - run: .ci/run
        env:
          STORIES_ARGO_CRDS: ${{ runner.temp }}/argo

  kind:
    name: Stories on kind
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: helm/kind-action@v1
        with:
          install_only: true
      - run: make test-kind
