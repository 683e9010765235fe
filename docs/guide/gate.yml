# Fails a pull request that makes the program slower. Replace URL by the address of layoutlab's
# repository, and install whatever else your build needs.
name: layout

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: cargo install --locked --git URL harness
      - run: git checkout HEAD^
      - run: layoutlab eval layoutlab.toml --quick --out "$RUNNER_TEMP/old"
      - run: git checkout "$GITHUB_SHA" && git clean -xdf
      - run: layoutlab eval layoutlab.toml --quick --out "$RUNNER_TEMP/new" --against "$RUNNER_TEMP/old"
      - run: layoutlab compare --strict "$RUNNER_TEMP/old" "$RUNNER_TEMP/new" | tee "$GITHUB_STEP_SUMMARY"
