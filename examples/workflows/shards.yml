# Spreads the proofs over several jobs. Require the job "gate", which fails if a shard is missing.
name: Proofgate
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [main]
permissions: {actions: read, checks: write, contents: read, pull-requests: write, security-events: write}
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      # Install your dependencies and run your scanner here.
      - uses: OWNER/proofgate@main
        with:
          findings: results.sarif
          shard: ${{ matrix.shard }}/2
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: proofgate-out/public.json
          overwrite: true
  gate:
    needs: shard
    if: always() # A skipped job would satisfy a required check.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with: {pattern: shard-*, path: shards}
      - uses: OWNER/proofgate@main
        with: {merge: shards/*/public.json}
