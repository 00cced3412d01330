name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: .ci/run

  # There is no back end here, so this runs the tests that need no native code.
  aarch64:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: make z3
      - run: cargo run --locked -- check examples/demo.js
      - run: cargo test --locked --lib
      - run: 'cargo test --locked --test suite -- bytecode:: editor:: frontend:: passes:: validator::'
