name: Stand-in for actions/upload-artifact
description: Keeps one file under ARTIFACTS, by run and name.
inputs:
  name: {description: The artifact., required: true}
  path: {description: The file., required: true}
  overwrite: {description: Ignored.}
  retention-days: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: /bin/sh -e {0}
      env:
        NAME: ${{ inputs.name }}
        FILE: ${{ inputs.path }}
      run: /usr/bin/install -D -m 644 -t "$ARTIFACTS/$GITHUB_RUN_ID/$NAME" "$FILE"
