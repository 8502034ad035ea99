name: Stand-in for actions/download-artifact
description: Copies one artifact into path, or each that matches into a directory of its own.
inputs:
  name: {description: One artifact.}
  pattern: {description: Several.}
  path: {description: The directory., required: true}
  run-id: {description: The run that made them., default: "${{ github.run_id }}"}
  github-token: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        PATTERN: ${{ inputs.pattern }}
        INTO: ${{ inputs.path }}
        RUN: ${{ inputs.run-id }}
      run: mkdir -p "$INTO" && cp -r "$ARTIFACTS/$RUN"/${PATTERN:-$NAME/.} "$INTO"
