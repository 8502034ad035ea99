name: Stand-in for actions/setup-python and actions/setup-node
description: Requires the file that pins the version, and leaves the image's own on PATH.
inputs:
  python-version-file: {description: The file.}
  node-version-file: {description: The file.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FILE: ${{ inputs.python-version-file || inputs.node-version-file }}
      run: echo "pinned to $(cat "$FILE")"
