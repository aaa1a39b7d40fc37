# Each job is a target of the Makefile. The lab's tests need root on Debian, so they are left to .ci/run.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  # A vulnerability can be published without a commit.
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [test, race, lint, vuln, dist, image]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The newest patch of Go, since `make vuln` checks the standard library too.
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - if: matrix.target == 'lint'
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.target == 'lint'
        run: .ci/linters | tr ':' '\n' >>"$GITHUB_PATH"
        shell: bash
      - run: make ${{ matrix.target }}
