# Copy this to .github/workflows/release.yml, and change the four values under `env`.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  LAYOUTLAB_GIT: https://example.com/layoutlab.git
  BUILD: cargo build --release --locked
  BINARY: target/release/app
  TEST: --help

jobs:
  optimize:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      # Delete the cache, or change its key, to get a newer layoutlab.
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/layoutlab
          key: layoutlab-1
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$LAYOUTLAB_GIT" harness

      - name: Build, order and check
        run: >-
          layoutlab optimize --build "$BUILD" --binary "$BINARY" --test "$TEST"
          --profiles profiles/train --min-found 0.8 --no-measure --in-place

      - uses: actions/upload-artifact@v4
        with:
          name: program
          path: ${{ env.BINARY }}
