# Posts the report that forks.yml saved. It checks nothing out, and runs no reproducer.
name: Publish Proofgate's report
on:
  workflow_run:
    workflows: [Proofgate]
    types: [completed]
permissions: {actions: read, checks: write, pull-requests: write, security-events: write}
jobs:
  publish:
    if: >-
      github.event.workflow_run.head_repository.full_name != github.repository &&
      github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: proofgate
          path: ${{ runner.temp }}/saved
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/proofgate@main
        with:
          publish: ${{ runner.temp }}/saved/public.json
