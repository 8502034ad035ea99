# Judges the default branch with no base, so old bugs count, and keeps one issue open until it passes.
name: Proofgate audit
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions: {actions: read, checks: write, contents: read, issues: write, security-events: write}
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      # Install your dependencies and run your scanner here.
      - uses: OWNER/proofgate@main
        with:
          findings: results.sarif
          check-name: Proofgate audit # Keeps a push from closing the alerts that only the audit finds.
