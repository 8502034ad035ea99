# A fork's token cannot post, so this gate also saves its report for publish.yml.
name: Proofgate
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [main]
permissions: {actions: read, checks: write, contents: read, pull-requests: write, security-events: write}
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      # Install your dependencies and run your scanner here.
      - uses: OWNER/proofgate@main
        with: {findings: results.sarif}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with: {name: proofgate, path: proofgate-out/public.json, overwrite: true}
