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
      options: --cap-add SYS_PTRACE --cap-add PERFMON
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      - run: .ci/run
