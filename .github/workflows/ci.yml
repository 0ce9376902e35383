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
        os: [ubuntu-24.04, macos-15] # that Ubuntu has Dovecot 2.3
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # tests/released runs an earlier commit
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: astral-sh/setup-uv@v6
      - run: .ci/run
