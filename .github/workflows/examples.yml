name: Examples

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  checks: write

jobs:
  netcheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The example's bugs are there on purpose: they open no alert, and must be found.
      - uses: ./
        id: gate
        with:
          repo: examples/netcheck
          findings: examples/netcheck/bandit.sarif
          check-name: Proofgate on netcheck
          report-only: true
          comment: false
          upload-sarif: false
      - name: Require the known verdicts
        env:
          VERIFIED: ${{ steps.gate.outputs.verified }}
          REFUTED: ${{ steps.gate.outputs.refuted }}
        run: test "$VERIFIED verified, $REFUTED refuted" = "1 verified, 1 refuted"
