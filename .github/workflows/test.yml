# Lints and tests, among them the algorithms' quality against reports/baseline.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: rust:1.95-bookworm
      # The sampling tests need perf_event, which the runner's kernel denies to ordinary users.
      options: --cap-add SYS_PTRACE --cap-add PERFMON --cap-add SYS_ADMIN
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      # With it, scripts/setup installs a GNU ld that reads order files, and actionlint.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
