name: Proofgate
description: Run security findings' reproducers in a sandbox, and block a merge only on evidence.
branding:
  icon: shield
  color: green

inputs:
  findings:
    description: Findings files (SARIF, Proofgate's own, hermaguard or agentic-security), a pattern a line.
  proofs:
    description: Directories of reproducers beside .proofgate/proofs, one a line.
  policy:
    description: The policy file, if it is not .proofgate/policy.yml.
  repo:
    description: The directory under test, if it is not the workspace.
  search:
    description: Look for a proof of each finding, even if the policy does not ask for that.
    default: "false"
  report-only:
    description: Report what would fail, and pass.
    default: "false"
  base-dir:
    description: A checkout of the base with its own installed dependencies.
  out:
    description: The directory for the reports.
    default: proofgate-out
  shard:
    description: Run part I/N of the findings.
  merge:
    description: Join and post these shards' reports in place of a run, a pattern a line.
  publish:
    description: Post this saved report in place of a run.
  backend:
    description: The sandbox, one of auto, namespaces, container and landlock.
  trajectory:
    description: An agent's ATIF trajectory to audit.
  attestation:
    description: The file in which whatever ran the agent attests its isolation.
  token:
    description: The token that fetches the base and posts the results.
    default: ${{ github.token }}
  check-name:
    description: The check's name. Gates with different names keep their own comment, issue and alerts.
    default: Proofgate
  comment:
    description: Keep one comment on the pull request.
    default: "true"
  upload-sarif:
    description: Upload the findings to code scanning.
    default: "true"
  disclose:
    description: Show working exploits even though the repository is not private.
    default: "false"
  binary:
    description: A proofgate binary to use in place of the release.
  release-token:
    description: A token that can read the releases of a private copy of this Action, if the job's cannot.
  apparmor:
    description: Whether to load an AppArmor profile where user namespaces are restricted. auto does so on GitHub's own runners alone.
    default: auto

outputs:
  result:
    description: pass, fail, undecided or error.
    value: ${{ steps.gate.outputs.result || 'error' }}
  verified:
    description: The number of VERIFIED findings.
    value: ${{ steps.gate.outputs.verified }}
  refuted:
    description: The number of REFUTED findings.
    value: ${{ steps.gate.outputs.refuted }}
  unverified:
    description: The number of UNVERIFIED findings.
    value: ${{ steps.gate.outputs.unverified }}
  withheld:
    description: How many of all these are counted and not shown.
    value: ${{ steps.gate.outputs.withheld }}
  report:
    description: The path of report.json.
    value: ${{ steps.gate.outputs.report }}
  sarif:
    description: The path of report.sarif.
    value: ${{ steps.gate.outputs.sarif }}
  summary:
    description: The path of summary.md.
    value: ${{ steps.gate.outputs.summary }}
  html:
    description: The path of report.html.
    value: ${{ steps.gate.outputs.html }}
  public-report:
    description: The path of public.json, the report without what is withheld.
    value: ${{ steps.gate.outputs.public-report }}

runs:
  using: composite
  # The runner would look for a plain "bash" on the job's PATH, which may lead into the checkout.
  steps:
    - name: Require Linux
      if: runner.os != 'Linux'
      shell: bash
      run: echo "::error title=Proofgate::Reproducers run on Linux only. Give this job a Linux runner."; exit 2

    - name: Install Proofgate
      id: install
      shell: /bin/sh -e {0}
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_RELEASE_TOKEN: ${{ inputs.release-token }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: . "$GITHUB_ACTION_PATH/action/common.sh"; exec bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Keep the build
      if: steps.install.outputs.artifact != ''
      continue-on-error: true # Another shard may have kept it first.
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.install.outputs.artifact }}
        path: ${{ steps.install.outputs.binary }}
        retention-days: 14

    - name: Prepare the sandbox
      id: sandbox
      if: inputs.merge == '' && inputs.publish == ''
      shell: /bin/sh -e {0}
      env:
        PROOFGATE_BINARY: ${{ steps.install.outputs.binary }}
        INPUT_APPARMOR: ${{ inputs.apparmor }}
        INPUT_BACKEND: ${{ inputs.backend }}
      run: . "$GITHUB_ACTION_PATH/action/common.sh"; exec bash "$GITHUB_ACTION_PATH/action/apparmor.sh"

    - name: Run Proofgate
      id: gate
      shell: /bin/sh -e {0}
      env:
        PROOFGATE_BINARY: ${{ steps.sandbox.outputs.binary || steps.install.outputs.binary }}
        INPUT_FINDINGS: ${{ inputs.findings }}
        INPUT_PROOFS: ${{ inputs.proofs }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_SEARCH: ${{ inputs.search }}
        INPUT_REPORT_ONLY: ${{ inputs.report-only }}
        INPUT_BASE_DIR: ${{ inputs.base-dir }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_TRAJECTORY: ${{ inputs.trajectory }}
        INPUT_ATTESTATION: ${{ inputs.attestation }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_CHECK_NAME: ${{ inputs.check-name }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        INPUT_DISCLOSE: ${{ inputs.disclose }}
      run: . "$GITHUB_ACTION_PATH/action/common.sh"; exec bash "$GITHUB_ACTION_PATH/action/run.sh"
