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
      - run: .ci/run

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
