# Evaluates each data set with the base's layoutlab and with the pull request's, and compares them.
name: gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    strategy:
      matrix:
        side: [old, new]
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ matrix.side == 'old' && github.event.pull_request.base.sha || github.sha }}
      - run: cargo build --release --locked -p harness
      - uses: actions/upload-artifact@v4
        with:
          name: layoutlab-${{ matrix.side }}
          path: target/release/layoutlab

  # Both sides of a shard run on one machine, or their timings could not be gated.
  measure:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      options: --cap-add SYS_PTRACE --cap-add PERFMON
    strategy:
      fail-fast: false
      matrix:
        dataset: [clang-bootstrap, lld, ripgrep, sqlite, lua]
    env:
      DATASET: ${{ matrix.dataset }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: layoutlab-*
      - run: scripts/setup
      - name: Evaluate
        run: |
          # On the runner's own disk, so that cold starts are cold.
          export LAYOUTLAB_CACHE=$RUNNER_TEMP/cache
          chmod +x layoutlab-*/layoutlab
          layoutlab-old/layoutlab eval "$DATASET" --quick --fresh --out "results/old/$DATASET"
          layoutlab-new/layoutlab eval "$DATASET" --quick --fresh --out "results/new/$DATASET" \
            --against "results/old/$DATASET"
      - uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.dataset }}
          path: |
            results/*/*/results.csv
            results/*/*/run.json

  compare:
    needs: measure
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: layoutlab-new
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
      - run: chmod +x layoutlab && ./layoutlab report --out report new
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
      - run: ./layoutlab compare --strict old new | tee "$GITHUB_STEP_SUMMARY"
