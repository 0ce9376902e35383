name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04] # has Dovecot 2.3
        python: ["3.11", "3.13"]
        include:
          - os: macos-15
            python: "3.13"
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # tests/released runs an earlier commit
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
