# A nightly campaign, split between machines. Each shard has seeds of its own, and each run starts from
# a new seed, which the log and every finding record.
name: Campaign

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    name: ${{ matrix.mode.name }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
        mode:
          - { name: js, flags: --generator js }
          - { name: cfg, flags: --generator cfg }
          - { name: js-no-smt, flags: --generator js --no-smt }
          - { name: cfg-no-smt, flags: --generator cfg --no-smt }
          - { name: node, flags: --no-smt --engine 'node --jitless' --batch 50 }
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: make build
      - run: >
          target/release/phidelity fuzz ${{ matrix.mode.flags }}
          --seed $((GITHUB_RUN_NUMBER * 1000000000)) --shard ${{ matrix.shard }}/4
          --seconds 1200 --jobs "$(nproc)" --coverage --out findings
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.mode.name }}-${{ matrix.shard }}
          path: findings
